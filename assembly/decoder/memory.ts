/**
 * The host keeps the heap. When it is full, `allocate` throws through the module, so every caller allocates before it
 * changes anything that outlives the call.
 */

@external("host", "allocate")
export declare function allocate(bytes: f64): usize;

/** Address 0 is ignored. */
@external("host", "free")
export declare function free(address: usize): void;

/** Records of one size, end to end. It starts as zeroed memory. */
@unmanaged
export class List {
  data: usize;
  length: u32;
  capacity: u32;

  /** Makes room for `more` records after the last. The records may move. */
  @inline
  reserve(more: u32, recordBytes: u32): void {
    if (more > this.capacity - this.length) this.grow(more, recordBytes);
  }

  grow(more: u32, recordBytes: u32): void {
    const capacity = ceil(1.25 * (<f64>this.length + <f64>more));
    const data = allocate(capacity * recordBytes);
    memory.copy(data, this.data, this.length * recordBytes);
    free(this.data);
    this.data = data;
    this.capacity = <u32>capacity;
  }

  /** Leaves the other list empty. */
  takeOver(other: List): void {
    free(this.data);
    memory.copy(changetype<usize>(this), changetype<usize>(other), offsetof<List>());
    other.data = other.length = other.capacity = 0;
  }

  release(): void {
    free(this.data);
    this.data = this.length = this.capacity = 0;
  }
}

/** A list that lasts as long as the module. Each use of this makes another. */
@inline
export function staticList(): List {
  return changetype<List>(memory.data(offsetof<List>(), 4));
}
