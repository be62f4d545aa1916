/** Engines under the limits of containers, clusters and phones. */

import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { cpuQuota } from "../../src/node/limits.js";
import { bash } from "../support/cli.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

describe("cores", () => {
  const v2 = { "/proc/self/cgroup": "0::/job/step\n", "/sys/fs/cgroup/job/step/cpu.max": "max 100000\n" };
  const v1 = (folder, quota) => ({
    "/proc/self/cgroup": "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n",
    [`/sys/fs/cgroup/cpu,cpuacct${folder}/cpu.cfs_quota_us`]: `${quota}\n`,
    [`/sys/fs/cgroup/cpu,cpuacct${folder}/cpu.cfs_period_us`]: "100000\n",
  });

  it.each([
    ["no limit", {}, {}, Infinity],
    ["cgroup v2 with no quota", v2, {}, Infinity],
    ["a v2 quota on a parent group", { ...v2, "/sys/fs/cgroup/job/cpu.max": "250000 100000\n" }, {}, 3],
    ["a v2 container", { "/proc/self/cgroup": "0::/\n", "/sys/fs/cgroup/cpu.max": "50000 100000\n" }, {}, 1],
    ["cgroup v1 with no quota", v1("/docker/abc", -1), {}, Infinity],
    ["a v1 quota", v1("/docker/abc", 400000), {}, 4],
    ["a v1 container, whose group is mounted as the root", v1("", 200000), {}, 2],
    ["Slurm", {}, { SLURM_CPUS_PER_TASK: "4", SLURM_CPUS_ON_NODE: "16" }, 4],
    ["Slurm without --cpus-per-task", {}, { SLURM_CPUS_ON_NODE: "16" }, 16],
    ["Grid Engine", {}, { NSLOTS: "2" }, 2],
    ["an empty variable", {}, { SLURM_CPUS_PER_TASK: "" }, Infinity],
  ])("are counted under %s", (_, files, env, cores) => {
    expect(cpuQuota((path) => files[path] ?? "", env)).toBe(cores);
  });

  it("bound the threads of an engine", async () => {
    vi.stubEnv("SLURM_CPUS_PER_TASK", "1");
    using engine = await createEngine({ threads: 64 });
    expect(engine.info.threads).toBe(1);
    expect(engine.info.reasons).toContain("One thread runs instead of 64, because the process has no more cores.");
  });
});

describe("address space", () => {
  it("that is refused above 300 MiB gives a smaller wasm engine", async () => {
    const { Memory } = WebAssembly;
    // biome-ignore lint/complexity/useArrowFunction: it is called with `new`
    vi.spyOn(WebAssembly, "Memory").mockImplementation(function (limits) {
      if (limits.maximum > 300 * 16) throw new RangeError("Out of memory");
      return new Memory(limits);
    });
    using engine = await createEngine({ threads: 2 });
    expect(engine.info.backend).toBe("wasm");
    expect(engine.info.reasons.at(-1)).toMatch(/memory to 25\d MiB/);
    expect(engine.empty([6e7]).slice(0, -3).fill(1).sum().item()).toBe(3);
    expect(() => engine.empty([1e7])).toThrow(/Cannot allocate/);
  });

  describe.runIf(process.platform === "linux")("under ulimit -v", () => {
    const limited = (script) => bash(`ulimit -v 6000000; ${script}`, tmpdir());
    const program = `
      const engine = await (await import("${resolve("dist/index-node.js")}")).createEngine({ threads: 2 });
      const ones = engine.ones([100, 100]);
      console.log(engine.info.backend, String(ones.matmul(ones).get(0, 0)), ...engine.info.reasons);`;
    const library = (flag) => limited(`"${process.execPath}" ${flag} --input-type=module --eval '${program}'`).stdout;

    it("the library starts, on wasm if Node allows it", () => {
      expect(library("")).toMatch(/^(js 100 .*--disable-wasm-trap-handler|wasm 100)/);
      expect(library("--disable-wasm-trap-handler")).toMatch(/^wasm 100/);
    });

    it("the command line computes on wasm, and keeps its files and exit status", () => {
      const { stdout, status } = limited(`
        stridewise compute --backend=wasm /dev/fd/3 ark:- ark,t:- <<< "a [ 1 2 ]" 3< <(
          printf 'input-node name=input dim=2\\noutput-node name=output input=Scale(2, input)\\n' | stridewise init - -)
        stridewise info no-such-file`);
      expect([stdout.split(/\s+/).join(" "), status]).toEqual(["a [ 2 4 ] ", 1]);
    });
  });
});
