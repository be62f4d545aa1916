/** Kahan's summation, whose error does not grow with the number of terms. */
export class CompensatedSum {
  value = 0;
  #excess = 0;

  add(term: number): void {
    const corrected = term - this.#excess;
    const sum = this.value + corrected;
    this.#excess = Number.isFinite(sum) ? sum - this.value - corrected : 0;
    this.value = sum;
  }
}
