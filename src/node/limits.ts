/** What a container, a cluster or `ulimit` allows this process. Node reports little of it. */

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

/** Reads one of Linux's files on the process, or gives "" where there is none. */
type ReadFile = (path: string) => string;

function readSystemFile(path: string): string {
  // Deno would stop to ask for permission.
  if (process.versions.deno) return "";
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The CPU quota, in cores, of the process's cgroup and of each one above it. "No quota" gives NaN or less than 0. */
function cgroupQuotas(read: ReadFile): number[] {
  const groups = read("/proc/self/cgroup").matchAll(/^\d+:(|(?:.*,)?cpu(?:,.*)?):(\/.*)$/gm);
  return [...groups].flatMap(([, v1Controllers, group]) =>
    group.split("/").map((_, depth, parts) => {
      const file = (name: string) => read(join("/sys/fs/cgroup", v1Controllers, ...parts.slice(0, depth + 1), name));
      const [quota, period] = v1Controllers
        ? [file("cpu.cfs_quota_us"), file("cpu.cfs_period_us")]
        : file("cpu.max").split(" ");
      return Number(quota) / Number(period);
    }),
  );
}

/** The least of the cgroups' quotas and a cluster job's share, in whole cores. Infinity if there is none. */
export function cpuQuota(read = readSystemFile, env = process.versions.deno ? {} : process.env): number {
  const share = Number(env.SLURM_CPUS_PER_TASK ?? env.SLURM_CPUS_ON_NODE ?? env.NSLOTS);
  return Math.ceil(Math.min(...[share, ...cgroupQuotas(read)].filter((cores) => cores > 0)));
}

/** The cores that the process may keep busy. */
export function availableCores(): number {
  return Math.min(availableParallelism(), cpuQuota());
}

/** The bytes of address space that `ulimit -v` leaves the process. Infinity if there is no limit. */
export function freeAddressSpace(read = readSystemFile): number {
  const limit = /^Max address space +(\d+)/m.exec(read("/proc/self/limits"));
  if (!limit) return Infinity;
  return Number(limit[1]) - 1024 * Number(/^VmSize:\s+(\d+)/m.exec(read("/proc/self/status"))?.[1] ?? 0);
}

/** Node reserves 10 GiB of address space around any wasm memory, unless it was started with this flag. */
export const SMALL_RESERVATION_FLAG = "--disable-wasm-trap-handler";

/** What the wasm backend is told of Node's memory. */
export const MEMORY_LIMITS = {
  addressSpace: freeAddressSpace,
  memoryAdvice: `Under ulimit -v, start Node with ${SMALL_RESERVATION_FLAG}, or put that in NODE_OPTIONS`,
};
