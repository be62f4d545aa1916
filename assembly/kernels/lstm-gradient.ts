import { lstmRow } from "./lstm";
import { LstmGradient } from "./structs.generated";

/** An item is one row. */
export function lstmGradient(p: LstmGradient, start: i32, end: i32, workspace: usize): void {
  for (let row = start; row < end; row++) lstmRow<LstmGradient>(p, row);
}
