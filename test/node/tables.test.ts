import * as fs from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ArgumentError, DisposedError, IoError, LimitError, UnsupportedError } from "../../src/base/errors.js";
import { codecs, readArchive, writeArchive, writeVector } from "../../src/entries/io.js";
import {
  openTableReader,
  openTableWriter,
  readInput,
  readTable,
  readValue,
  writeOutput,
  writeTable,
} from "../../src/entries/node.js";
import { parseReadSpecifier, parseWriteSpecifier } from "../../src/node/files/specifier.js";
import { collect, scratchFolder } from "../support/files.js";
import { testMutations } from "../support/mutate.js";

const LONG = Float32Array.from({ length: 6000 }, (_, i) => i / 7);
const VECTORS = [
  ["a", Float32Array.of(1, 2)],
  ["b", LONG],
  ["é", Float32Array.of()],
];
const readAll = (specifier, options) => collect(readTable(specifier, codecs.vector, options));

/** Stands in for a shell: each command's output is its own text. */
const echoShell = {
  async *read(command) {
    yield Buffer.from(command);
  },
};

describe("specifiers", () => {
  testMutations("a specifier to read", ["ark,s,cs:gunzip -c a.gz |", "scp,p:a.scp:12"], (bytes) =>
    parseReadSpecifier(`${Buffer.from(bytes)}`),
  );
  testMutations("a specifier to write", ["ark,t,scp:a.ark,| cat", "scp,p:a.scp"], (bytes) =>
    parseWriteSpecifier(`${Buffer.from(bytes)}`),
  );

  test("options come in any order, and the last of a pair wins", () => {
    expect(parseReadSpecifier("s,ark,cs,p,np,bg:gunzip -c a:b.gz | ")).toEqual({
      kind: "ark",
      source: { kind: "command", command: "gunzip -c a:b.gz" },
      sorted: true,
      calledSorted: true,
      permissive: false,
      once: false,
    });
    expect(parseWriteSpecifier("ark,t,f,scp:a b.ark,-")).toEqual({
      kind: "ark,scp",
      binary: false,
      archive: { kind: "file", path: "a b.ark" },
      script: { kind: "stdout" },
    });
  });

  test.each(["a.ark", "ark,scp:a", "ark,x:a", "ark:| cat", "ark:ark:a"])("%s cannot be read", (text) => {
    expect(() => parseReadSpecifier(text)).toThrow(ArgumentError);
  });

  test.each(["scp,ark:a,b", "ark,scp:a", "ark,scp:-,b", "ark:cat |", "ark:a:12", "ark,s:a"])(
    "%s cannot be written",
    (text) => {
      expect(() => parseWriteSpecifier(text)).toThrow(ArgumentError);
    },
  );
});

describe("reading", () => {
  test.each(["ark,scp", "ark,scp,t"])("what %s wrote comes back by archive, script, key and offset", async (mode) => {
    const path = scratchFolder();
    await writeTable(`${mode}:${path("my a.ark")},${path("a.scp")}`, VECTORS, codecs.vector);
    fs.writeFileSync(path("a.gz"), gzipSync(fs.readFileSync(path("my a.ark"))));
    for (const specifier of [`ark:${path("my a.ark")}`, `scp:${path("a.scp")}`, `ark:${path("a.gz")}`]) {
      expect(await readAll(specifier)).toEqual(VECTORS);
      const table = await openTableReader(specifier, codecs.vector);
      const found = await Promise.all(["b", "toString", "a", "b"].map((key) => table.get(key)));
      expect(found).toEqual([LONG, undefined, VECTORS[0][1], LONG]);
      await table.close();
      await expect(table.get("a")).rejects.toThrow(DisposedError);
    }
    expect(await readValue(`${path("my a.ark")}:2[1:1]`, codecs.vector)).toEqual(Float32Array.of(2));
  });

  test("faults name the file and the key, and the p option passes over them", async () => {
    const path = scratchFolder();
    fs.writeFileSync(path("cut.ark"), writeArchive(VECTORS, codecs.vector).subarray(0, 100));
    fs.writeFileSync(
      path("a.scp"),
      `x ${path("missing")}\ny ${path("cut.ark")}:22\nz ${path("cut.ark")}:500\na ${path("cut.ark")}:2\n`,
    );
    await expect(readAll(`ark:${path("cut.ark")}`)).rejects.toMatchObject({
      location: { file: path("cut.ark"), key: "b", byte: 32 },
    });
    await expect(readAll(`scp:${path("a.scp")}`)).rejects.toThrow(
      /a\.scp, key "x", line 1: Cannot read .*missing: no such file/,
    );
    await expect(openTableReader(`ark:${path("missing")}`, codecs.vector)).rejects.toThrow(IoError);
    await expect(readInput(path())).rejects.toThrow(IoError);

    const warnings = [];
    const options = { onWarning: (message) => warnings.push(message) };
    expect(await readAll(`ark,p:${path("cut.ark")}`, options)).toEqual([VECTORS[0]]);
    expect(await readAll(`scp,p:${path("a.scp")}`, options)).toEqual([VECTORS[0]]);
    expect(warnings.map((warning) => /key "(.)"/.exec(warning)[1])).toEqual(["b", "x", "y", "z"]);
  });

  test("promises of order spare reading and memory, and are checked", async () => {
    const open = (options, text) => openTableReader(`ark,${options}:${text} |`, codecs.int, { shell: echoShell });
    const sorted = await open("s,cs", "a 1\nc 3\nd broken\ne 5");
    expect([await sorted.get("b"), await sorted.get("c"), await sorted.get("c")]).toEqual([undefined, 3, 3]);
    await expect(sorted.get("a")).rejects.toThrow('"a" was asked for after "c"');
    await expect(sorted.get("e")).rejects.toThrow("broken");
    await expect(sorted.get("e")).rejects.toThrow("broken");

    const once = await open("o", "b 2\na 1");
    expect([await once.get("a"), await once.get("b"), await once.get("a")]).toEqual([1, 2, undefined]);
    await expect((await open("s", "b 2\na 1")).get("c")).rejects.toThrow("promises sorted keys");
    await expect((await open("b", "a 1\nb 2\na 3")).get("c")).rejects.toThrow('key "a": The key appears twice');
    // By bytes, U+FF21 sorts before U+1F600; by UTF-16 units it would not.
    expect(await (await open("s", "Ａ 1\n😀 2")).get("😀")).toBe(2);
  });

  test("commands need a shell, and inside a script they need leave too", async () => {
    const path = scratchFolder();
    fs.writeFileSync(path("in.scp"), "a echo |\n");
    fs.writeFileSync(path("out.scp"), "a | cat\n");
    const shell = { read: () => echoShell.read("[ 4 ]") };
    await expect(readAll("ark:echo |")).rejects.toThrow(UnsupportedError);
    await expect(readAll(`scp,p:${path("in.scp")}`, { shell })).rejects.toThrow(/line 1: .*--allow-commands/);
    await expect(openTableWriter(`scp:${path("out.scp")}`, codecs.int, { shell })).rejects.toThrow("--allow-commands");
    await expect(readAll(`scp:${path("in.scp")}`, { shell, allowCommands: "false" })).rejects.toThrow(ArgumentError);
    expect(await readAll(`scp:${path("in.scp")}`, { shell, allowCommands: true })).toEqual([["a", Float32Array.of(4)]]);
  });
});

describe("writing", () => {
  async function* failing() {
    yield VECTORS[1];
    throw new Error("Out of features");
  }

  test.each([
    ["the source fails", () => failing(), "a.scp"],
    ["a value is bad", () => [VECTORS[0], ["b", "words"]], "a.scp"],
    ["the script cannot be made", () => VECTORS, "missing/a.scp"],
  ])("an earlier file is untouched, and nothing is left, when %s", async (_, entries, script) => {
    const path = scratchFolder();
    fs.writeFileSync(path("a.ark"), "earlier");
    await expect(writeTable(`ark,scp:${path("a.ark")},${path(script)}`, entries(), codecs.vector)).rejects.toThrow();
    expect(fs.readdirSync(path())).toEqual(["a.ark"]);
    expect(fs.readFileSync(path("a.ark"), "utf8")).toBe("earlier");
  });

  test("aborting removes the unfinished file at once, and it is never published", async () => {
    const path = scratchFolder();
    const controller = new AbortController();
    const writer = await openTableWriter(`ark:${path("a.ark")}`, codecs.vector, { signal: controller.signal });
    await writer.write("a", LONG);
    expect(fs.readdirSync(path())).toEqual([expect.stringMatching(/partial$/)]);
    controller.abort();
    expect(fs.readdirSync(path())).toEqual([]);
    await expect(writer.close()).rejects.toThrow(IoError);
    expect(fs.readdirSync(path())).toEqual([]);
  });

  test("`using` discards a table that was not closed, and `await using` closes a reader", async () => {
    const path = scratchFolder();
    for (const name of ["closed.ark", "left.ark"]) {
      using writer = await openTableWriter(`ark:${path(name)}`, codecs.vector);
      await writer.write("a", LONG);
      if (name === "closed.ark") await writer.close();
    }
    expect(fs.readdirSync(path())).toEqual(["closed.ark"]);

    const reader = await openTableReader(`ark:${path("closed.ark")}`, codecs.vector);
    {
      await using held = reader;
      expect(await held.get("a")).toEqual(LONG);
    }
    await expect(reader.get("a")).rejects.toThrow(DisposedError);
  });

  test.runIf(fs.existsSync("/proc/self/fd"))("no descriptor stays open, however a table ends", async () => {
    const path = scratchFolder();
    const openHere = () =>
      fs
        .readdirSync("/proc/self/fd")
        .filter(
          (fd) =>
            fs.lstatSync(`/proc/self/fd/${fd}`, { throwIfNoEntry: false }) &&
            fs.readlinkSync(`/proc/self/fd/${fd}`).startsWith(path()),
        );
    await writeTable(`ark,scp:${path("a.ark")},${path("a.scp")}`, VECTORS, codecs.vector);
    await expect(writeTable(`ark:${path("b.ark")}`, failing(), codecs.vector)).rejects.toThrow();
    for (const specifier of [`ark:${path("a.ark")}`, `scp:${path("a.scp")}`]) {
      for await (const _ of readTable(specifier, codecs.vector)) break;
      await (await openTableReader(specifier, codecs.vector)).close();
    }
    await expect.poll(openHere).toEqual([]);
  });

  test("a table can replace the one that it is read from", async () => {
    const specifier = `ark:${scratchFolder()("a.ark")}`;
    await writeTable(specifier, VECTORS, codecs.vector);
    await writeTable(specifier.replace("ark:", "ark,t:"), readTable(specifier, codecs.vector), codecs.vector);
    expect(readArchive(fs.readFileSync(specifier.slice(4), "utf8"), codecs.vector)).toEqual(VECTORS);
  });

  test("links stay links, even dangling ones, and permissions are kept", async () => {
    const path = scratchFolder();
    fs.mkdirSync(path("storage"));
    fs.symlinkSync("storage/real", path("link"));
    await writeOutput(path("link"), Buffer.from("first"));
    fs.chmodSync(path("link"), 0o660);
    await writeOutput(path("link"), Buffer.from("second"));
    expect(fs.lstatSync(path("link")).isSymbolicLink()).toBe(true);
    expect(fs.readFileSync(path("storage/real"), "utf8")).toBe("second");
    expect(fs.statSync(path("link")).mode & 0o777).toBe(0o660);
  });

  test("a script can say which file each value goes to", async () => {
    const path = scratchFolder();
    fs.writeFileSync(path("out.scp"), `b ${path("b.vec")}\n`);
    await expect(writeTable(`scp:${path("out.scp")}`, VECTORS, codecs.vector)).rejects.toThrow('has no key "a"');
    await writeTable(`scp,p:${path("out.scp")}`, VECTORS, codecs.vector);
    expect(fs.readFileSync(path("b.vec")).equals(writeVector(LONG))).toBe(true);
  });
});

test("values of every size come back from a script in any order, though one array was used to write them", async () => {
  const path = scratchFolder();
  const lengths = [3, 40_000, 0, 16_380, 5, 300_000, ...Array(400).fill(50)];
  const shared = new Float32Array(300_000);
  const writer = await openTableWriter(`ark,scp:${path("a.ark")},${path("a.scp")}`, codecs.vector);
  await Promise.all(lengths.map((length, i) => writer.write(`k${i}`, shared.subarray(0, length).fill(i))));
  await writer.close();

  const digest = ([key, value]) => [key, value.length, value.every((it) => `k${it}` === key)];
  const expected = lengths.map((length, i) => [`k${i}`, length, true]);
  const lines = fs.readFileSync(path("a.scp"), "utf8").trimEnd().split("\n");
  fs.writeFileSync(path("reversed.scp"), lines.toReversed().join("\n"));
  expect((await readAll(`ark:${path("a.ark")}`)).map(digest)).toEqual(expected);
  expect((await readAll(`scp:${path("a.scp")}`)).map(digest)).toEqual(expected);
  expect((await readAll(`scp:${path("reversed.scp")}`)).map(digest)).toEqual(expected.toReversed());
});

test.each([
  ['no option "binary"', (name) => writeTable(`ark:${name}`, VECTORS, codecs.vector, { binary: false })],
  ["compression must be", (name) => openTableWriter(`ark,t:${name}`, codecs.matrix, { compression: true })],
  ['no option "permissive"', (name) => readAll(`ark:${name}`, { permissive: true })],
  ['no option "sorted"', (name) => openTableReader(`ark:${name}`, codecs.vector, { sorted: true })],
  ['no option "dtype"', (name) => readValue(name, codecs.vector, { dtype: "float64" })],
  ["takes its options as", (name) => readInput(name, "utf8")],
  ['no option "flag"', (name) => writeOutput(name, "text", { flag: "a" })],
  ["names a folder", (name) => writeOutput(`${name}/`, "text")],
])("what would be ignored is refused: %s", async (message, call) => {
  const path = scratchFolder();
  await expect(call(path("a"))).rejects.toThrow(message);
  expect(fs.readdirSync(path())).toEqual([]);
});

test("a file that is too long to read whole is refused by its size", async () => {
  const path = scratchFolder()("sparse");
  fs.writeFileSync(path, "");
  fs.truncateSync(path, 2 ** 31);
  await expect(readInput(path)).rejects.toThrow(LimitError);
});

test("timers are served while a script of small files is read", async () => {
  const path = scratchFolder();
  fs.writeFileSync(path("one"), "1\n");
  fs.writeFileSync(path("a.scp"), `a ${path("one")}\n`.repeat(20_000));
  let [read, served] = [0, false];
  for await (const _ of readTable(`scp:${path("a.scp")}`, codecs.int)) {
    if (read++ === 0) setTimeout(() => (served = true));
    if (served) break;
  }
  expect(served).toBe(true);
});

test("an offset into a gzipped archive names the cause", async () => {
  const path = scratchFolder()("a.ark.gz");
  fs.writeFileSync(path, gzipSync(writeArchive(VECTORS, codecs.vector)));
  await expect(readValue(`${path}:2`, codecs.vector)).rejects.toThrow("gunzip the file first");
});

test("large values, which bypass the writer's buffer, keep their order and offsets", async () => {
  const path = scratchFolder();
  const large = (seed) => Float32Array.from({ length: 40_000 }, (_, i) => seed + i);
  const entries = [
    ["a", large(1)],
    ["b", Float32Array.of(2)],
    ["c", large(3)],
    ["d", large(4)],
  ];
  await writeTable(`ark,scp:${path("x.ark")},${path("x.scp")}`, entries, codecs.vector);
  expect(fs.readFileSync(path("x.ark")).equals(writeArchive(entries, codecs.vector))).toBe(true);
  expect(await collect(readTable(`scp:${path("x.scp")}`, codecs.vector))).toEqual(entries);
});
