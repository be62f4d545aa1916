import { FIRST_WORKSPACE } from "../src/backend/wasm/protocol";
import { Command } from "./command";
import { dispatch } from "./dispatch";
import { share, work } from "./threads";

/** Runs the commands that lie in `bytes` bytes from `address`, in order. */
export function run(address: usize, bytes: usize): void {
  for (const end = address + bytes; address < end; ) {
    const command = changetype<Command>(address);
    if (ASC_FEATURE_THREADS) {
      if (command.grain < command.items) share(command);
      else dispatch(command, 0, command.items, FIRST_WORKSPACE);
    } else {
      dispatch(command, 0, command.items, FIRST_WORKSPACE);
    }
    address += command.bytes;
  }
}

/** A worker's step: helps with the command that is being shared, or waits for one. False means stop. */
export function help(workspace: usize): bool {
  if (ASC_FEATURE_THREADS) return work(workspace);
  return false;
}
