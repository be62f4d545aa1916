import { FIRST_WORKSPACE } from "../../src/backend/wasm/protocol";
import { Launch } from "./launch";
import { dispatch } from "./dispatch.generated";
import { share, work } from "./threads";

export * from "./extensions.generated";

/** Runs the launches that lie in `bytes` bytes from `address`, in order. */
export function run(address: usize, bytes: usize): void {
  for (const end = address + bytes; address < end; ) {
    const launch = changetype<Launch>(address);
    if (ASC_FEATURE_THREADS) {
      if (launch.grain < launch.items) share(launch);
      else dispatch(launch, 0, launch.items, FIRST_WORKSPACE);
    } else {
      dispatch(launch, 0, launch.items, FIRST_WORKSPACE);
    }
    address += launch.bytes;
  }
}

/** What a worker calls in a loop: helps with the launch that is being shared, or waits for one. False means stop. */
export function help(workspace: usize): bool {
  if (ASC_FEATURE_THREADS) return work(workspace);
  return false;
}
