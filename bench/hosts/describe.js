import { availableParallelism, cpus } from "node:os";
import { PEER_VERSIONS } from "../prepare.js";

/** The facts that head the results. `peers` names packages. */
export function describe({ runtime, kernels, peers, quick }) {
  return {
    runtime: `${runtime}, ${process.platform} ${process.arch}`,
    cpu: `${cpus()[0]?.model.trim() ?? "unknown"}, ${availableParallelism()} cores`,
    kernels,
    peers: peers.map((name) => `${name} ${PEER_VERSIONS[name]}`).join(", "),
    rounds: quick ? "few (--quick): the figures are only indicative" : "full",
  };
}
