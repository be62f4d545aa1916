import * as fs from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ArgumentError, IoError } from "../../src/base/errors.js";
import { codecs, writeArchive, writeVector } from "../../src/entries/io.js";
import { openTableWriter, readValue, writeOutput, writeTable } from "../../src/entries/node.js";
import { MatrixInPieces } from "../../src/io/kaldi/matrix-pieces.js";
import { scratchFolder } from "../support/files.js";

const VECTORS = [
  ["a", Float32Array.of(1, 2)],
  ["b", Float32Array.from({ length: 60_000 }, (_, i) => i / 7)],
];
const contentsOf = (path) =>
  Object.fromEntries(fs.readdirSync(path()).map((name) => [name, fs.readFileSync(path(name), "latin1")]));
const inFolder = (path, specifier) => specifier.replaceAll("@", `${path()}/`);

/** A shell whose commands hand what they are sent to `receive`. */
const shellTo = (receive) => ({
  write: () => ({ write: async (bytes) => receive(Buffer.from(bytes)), close: async () => {}, abort() {} }),
});

describe("an archive and its script", () => {
  test("a script that goes to a pipe is sent only when the archive that it points into is in place", async () => {
    const path = scratchFolder();
    await writeTable(`ark:${path("a.ark")}`, [["a", Float32Array.of(8, 9)]], codecs.vector);
    const found = [];
    const shell = shellTo(async (lines) => {
      for (const line of `${lines}`.trim().split("\n"))
        found.push([line[0], await readValue(line.slice(2), codecs.vector)]);
    });
    await writeTable(`ark,scp:${path("a.ark")},| next`, VECTORS, codecs.vector, { shell });
    expect(found).toEqual(VECTORS);
  });

  test("nothing of that script is sent if the table fails", async () => {
    const sent = [];
    const options = { shell: shellTo((bytes) => sent.push(bytes)) };
    const specifier = `ark,scp:${scratchFolder()("a.ark")},| next`;
    await expect(writeTable(specifier, [...VECTORS, ["c", "words"]], codecs.vector, options)).rejects.toThrow();
    expect(sent).toEqual([]);
  });

  test.each([
    ["earlier files", { "a.ark": "old archive", "a.scp": "old script" }],
    ["none", {}],
  ])("if the second rename fails, the first is undone, with %s", async (_, earlier) => {
    const path = scratchFolder();
    for (const [name, text] of Object.entries(earlier)) fs.writeFileSync(path(name), text);
    const writer = await openTableWriter(inFolder(path, "ark,scp:@a.ark,@a.scp"), codecs.vector);
    await writer.write(...VECTORS[0]);
    fs.rmSync(path(fs.readdirSync(path()).find((name) => name.startsWith(".a.scp"))));
    await expect(writer.close()).rejects.toThrow(/Cannot write .*a\.scp/);
    expect(contentsOf(path)).toEqual(earlier);
  });

  test("replacing both leaves nothing else behind", async () => {
    const path = scratchFolder();
    for (const entry of VECTORS) await writeTable(inFolder(path, "ark,scp:@a.ark,@a.scp"), [entry], codecs.vector);
    expect(contentsOf(path)).toEqual({ "a.ark": expect.stringMatching(/^b /), "a.scp": `b ${path("a.ark")}:2\n` });
  });

  test.each([
    ["symbolic", fs.symlinkSync],
    ["hard", fs.linkSync],
  ])("they cannot be one file by a %s link", async (_, link) => {
    const path = scratchFolder();
    fs.writeFileSync(path("a"), "old");
    link(path("a"), path("b"));
    await expect(writeTable(inFolder(path, "ark,scp:@a,@b"), VECTORS, codecs.vector)).rejects.toThrow("Two outputs");
    expect(contentsOf(path)).toEqual({ a: "old", b: "old" });
  });
});

test.each([
  ["a later file cannot be made", "a @old\nb @missing/b", IoError],
  ["two keys have one file", "a @old\nb @./old", /Two outputs/],
  ["a file is the script itself", "a @old\nb @out.scp", /line 2: .*also an input/],
  ["a file is misnamed", "a @old\nb @b.npy", /line 2: .*\.npy/],
])("an scp: output changes no file when %s", async (_, script, error) => {
  const path = scratchFolder();
  fs.writeFileSync(path("old"), "old");
  fs.writeFileSync(path("out.scp"), inFolder(path, script));
  const before = contentsOf(path);
  await expect(writeTable(`scp:${path("out.scp")}`, VECTORS, codecs.vector)).rejects.toThrow(error);
  expect(contentsOf(path)).toEqual(before);
});

describe("extensions", () => {
  test(".gz is gzipped, once, and .txt is text", async () => {
    const path = scratchFolder();
    const inflated = (name) => gunzipSync(fs.readFileSync(path(name))).toString("latin1");
    const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");
    fs.writeFileSync(path("out.scp"), inFolder(path, "a @a.txt\nb @b.vec.gz"));
    for (const specifier of ["ark:@a.ark.GZ", "ark:@a.txt.gz", "ark,scp:@a.ark,@a.scp.gz", "scp:@out.scp"]) {
      await writeTable(inFolder(path, specifier), VECTORS, codecs.vector);
    }
    await writeOutput(path("plain.gz"), "words");
    await writeOutput(path("packed.gz"), gzipSync("words"));
    await writeOutput(path("empty.gz"), "");

    expect(inflated("a.ark.GZ")).toBe(latin1(writeArchive(VECTORS, codecs.vector)));
    expect(inflated("a.txt.gz")).toBe(latin1(writeArchive(VECTORS, codecs.vector, { binary: false })));
    expect(inflated("a.scp.gz")).toBe(inFolder(path, "a @a.ark:2\nb @a.ark:22\n"));
    expect(inflated("b.vec.gz")).toBe(latin1(writeVector(VECTORS[1][1])));
    expect(fs.readFileSync(path("a.txt"), "utf8")).toBe(" [ 1 2 ]\n");
    expect(["plain.gz", "packed.gz", "empty.gz"].map(inflated)).toEqual(["words", "words", ""]);
  });

  test.each([
    "ark:@o.npz",
    "ark,t:@o.CSV",
    "ark:@o.json.gz",
    "ark:@o.ark.bz2",
    "ark,b:@o.txt",
    "ark,scp:@o.scp,@o.ark",
    "ark,scp:@o.ark,@o.npy",
    "ark,scp:@o.ark.gz,@o.scp",
  ])("%s is refused when it is opened", async (specifier) => {
    const path = scratchFolder();
    await expect(openTableWriter(inFolder(path, specifier), codecs.vector)).rejects.toThrow(ArgumentError);
    expect(contentsOf(path)).toEqual({});
  });
});

describe("long matrices", () => {
  const cols = 1000;
  const matrix = { rows: 400, cols, data: Float32Array.from({ length: 400 * cols }, (_, i) => i / 3) };

  test.each([true, false])(
    "one in pieces has a whole one's bytes, and each leaves before the next: binary %s",
    async (binary) => {
      const sent = [];
      const sentBefore = [];
      async function* pieces() {
        for (const [start, end] of [
          [0, 1],
          [1, 300],
          [300, 400],
        ]) {
          sentBefore.push(Buffer.concat(sent).length);
          yield matrix.data.subarray(start * cols, end * cols);
        }
      }
      const entries = [["a", new MatrixInPieces(matrix.rows, cols, pieces())]];
      await writeTable(`ark,${binary ? "b" : "t"}:| next`, entries, codecs.matrix, {
        shell: shellTo((it) => sent.push(it)),
      });
      expect(Buffer.concat(sent).equals(writeArchive([["a", matrix]], codecs.matrix, { binary }))).toBe(true);
      expect(sentBefore[0]).toBe(0);
      expect(sentBefore[2]).toBeGreaterThan(4 * 300 * cols);
    },
  );

  test("the text of a whole one is never held whole, and the script still points right", async () => {
    const path = scratchFolder();
    const sent = [];
    const entries = [
      ["a", matrix],
      ["b", { rows: 1, cols: 1, data: Float32Array.of(5) }],
    ];
    await writeTable("ark,t:| next", entries, codecs.matrix, { shell: shellTo((bytes) => sent.push(bytes.length)) });
    expect(Math.max(...sent)).toBeLessThan(1.1 * 2 ** 20);
    await writeTable(inFolder(path, "ark,scp,t:@a.ark,@a.scp"), entries, codecs.matrix);
    const last = fs.readFileSync(path("a.scp"), "utf8").trim().split("\nb ")[1];
    expect(await readValue(last, codecs.matrix)).toEqual(entries[1][1]);
  });

  test("no single write is as long as the bytes, which Node refuses from 2 GiB", async () => {
    const sent = [];
    await writeOutput("| next", new Uint8Array(2 ** 26 + 5), { shell: shellTo((bytes) => sent.push(bytes.length)) });
    expect(sent).toEqual([2 ** 26, 5]);
  });
});
