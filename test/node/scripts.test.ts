import * as fs from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { codecs, readScript } from "../../src/entries/io.js";
import { openTableReader, readTable, writeTable } from "../../src/entries/node.js";
import { streamScript } from "../../src/io/kaldi/script.js";
import { collect, scratchFolder } from "../support/files.js";

const keyOf = (i) => `spéaker-${i}`;

/** An archive in which key i has the value i, and the lines of its script. */
async function numbers(path, count) {
  const entries = Array.from({ length: count }, (_, i) => [keyOf(i), i]);
  await writeTable(`ark,scp:${path("a.ark")},${path("a.scp")}`, entries, codecs.int);
  return { entries, lines: fs.readFileSync(path("a.scp"), "utf8").trimEnd().split("\n") };
}

describe("a script of many blocks", () => {
  const lines = Array.from({ length: 3000 }, (_, i) => (i % 7 ? `${keyOf(i)}\tmy file.ark:${i}[0:${i}]` : ""));
  const stream = async (bytes, size = 1001) => {
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
      bytes.subarray(i * size, (i + 1) * size),
    );
    return (await collect(streamScript(chunks))).flat();
  };

  test.each([
    ["LF", Buffer.from(lines.join("\n"))],
    ["CR LF", Buffer.from(lines.join("\r\n"))],
    ["CR", Buffer.from(lines.join("\r"))],
    ["UTF-16", Buffer.from(`\uFEFF${lines.join("\r\n")}`, "utf16le")],
    ["gzip", gzipSync(lines.join("\n"))],
  ])("has the same keys and line numbers in %s", async (_, bytes) => {
    const expected = lines.flatMap((text, i) =>
      text ? { key: keyOf(i), target: text.split("\t")[1], line: i + 1 } : [],
    );
    expect(await stream(bytes)).toEqual(expected);
    expect(readScript(bytes).map(({ line }) => line)).toEqual(expected.map(({ line }) => line));
  });

  test.each([
    ["lonely", "line 3001: Expected a key and then a file"],
    ["a b\0", "line 3001: "],
    ["a ".repeat(2 ** 20), "line 3001: A line is longer than"],
  ])("names the line of fault %#", async (last, message) => {
    await expect(stream(Buffer.from([...lines, last].join("\n")), 2 ** 20)).rejects.toThrow(message);
  });
});

test.each([
  ["a b |", /a\.scp, line 2001: .*--allow-commands/],
  ["a b[5:3]", /a\.scp, key "a", line 2001: Expected a range/],
])("a last line %j stops a job before its first entry", async (last, message) => {
  const path = scratchFolder();
  const { lines } = await numbers(path, 2000);
  fs.writeFileSync(path("a.scp"), [...lines, last].join("\n"));
  await expect(readTable(`scp:${path("a.scp")}`, codecs.int).next()).rejects.toThrow(message);
});

describe("a script too long to keep in memory", () => {
  /** Long keys make 10 MB of few entries. */
  async function longScript() {
    const path = scratchFolder();
    const { entries, lines } = await numbers(path, 2000);
    const prefix = "k".repeat(5000);
    fs.writeFileSync(path("a.scp"), lines.map((line) => prefix + line).join("\n"));
    fs.mkdirSync(path("tmp"));
    vi.stubEnv("TMPDIR", path("tmp"));
    onTestFinished(() => void vi.unstubAllEnvs());
    return { path, specifier: `scp:${path("a.scp")}`, entries: entries.map(([key, value]) => [prefix + key, value]) };
  }

  test("may be overwritten while it is read, and leaves no file behind", async () => {
    const { path, specifier, entries } = await longScript();
    await using table = await openTableReader(specifier, codecs.int);
    let count = 0;
    for await (const [key, value] of readTable(specifier, codecs.int)) {
      if (count === 0) fs.writeFileSync(path("a.scp"), "");
      expect(key === entries[count][0] && value === count++).toBe(true);
    }
    expect(count).toBe(entries.length);
    expect(await table.get(entries[1999][0])).toBe(1999);
    expect(fs.readdirSync(path("tmp"))).toEqual([]);
  });

  test("names the temporary folder if it cannot be written", async () => {
    const { path, specifier } = await longScript();
    fs.rmdirSync(path("tmp"));
    await expect(readTable(specifier, codecs.int).next()).rejects.toThrow(/temporary file in .*tmp \(TMPDIR/);
  });
});

test("lookups find every key and no other, and a repeated key is refused with its line", async () => {
  const path = scratchFolder();
  const { entries, lines } = await numbers(path, 3000);
  await using table = await openTableReader(`scp:${path("a.scp")}`, codecs.int);
  const shuffled = entries.map((_, i) => (i * 1777) % 3100);
  const found = await Promise.all(shuffled.map((i) => table.get(keyOf(i))));
  expect(found).toEqual(shuffled.map((i) => (i < 3000 ? i : undefined)));

  fs.writeFileSync(path("a.scp"), [...lines, "", lines[5]].join("\n"));
  await expect(openTableReader(`scp:${path("a.scp")}`, codecs.int)).rejects.toThrow(
    /a\.scp, key "spéaker-5", line 3002: The key appears twice/,
  );
  fs.writeFileSync(path("a.scp"), "");
  await using empty = await openTableReader(`scp:${path("a.scp")}`, codecs.int);
  expect(await empty.get("a")).toBeUndefined();
});

test("consecutive ranges of one value read it once", async () => {
  const path = scratchFolder();
  fs.writeFileSync(
    path("a.scp"),
    "a [ 1 2 3 ] |[0:1]\nb [ 1 2 3 ] |[1:2]\nc [ 4 5 ] |[1:1]\n".replaceAll(" [ ", " echo[ "),
  );
  const read = vi.fn((command) => [Buffer.from(command.slice("echo".length))]);
  const values = await collect(
    readTable(`scp:${path("a.scp")}`, codecs.vector, { shell: { read }, allowCommands: true }),
  );
  expect(values.map(([, value]) => [...value])).toEqual([[1, 2], [2, 3], [5]]);
  expect(read).toHaveBeenCalledTimes(2);
});

test("a script that parses is not refused for looking like another kind of file", () => {
  expect(readScript("<html> a.ark:1\n")[0].key).toBe("<html>");
  expect(readScript("<s> <t>\nb [\n").map(({ source }) => source.path)).toEqual(["<t>", "["]);
  expect(readScript("a [ old ]/a.mat\n")[0].source.path).toBe("[ old ]/a.mat");
  for (const text of ["a [ 1 2 ]\n", "a  [\n  1 2 ]\n"]) expect(() => readScript(text)).toThrow("a Kaldi archive");
});

test.each([
  ["a [ 1 2 ]\n", "a Kaldi archive"],
  [`a  [\n${"  1 2\n".repeat(5000)}  1 2 ]\n`, "a Kaldi archive"],
  ["<html><body>Not found</body></html>\n", "an HTML page"],
])("a file of another kind is named once it fails as a script: %#", async (text, kind) => {
  const path = scratchFolder();
  fs.writeFileSync(path("a.scp"), text);
  await expect(readTable(`scp:${path("a.scp")}`, codecs.int).next()).rejects.toThrow(
    `a.scp: Expected a script, but this is ${kind}`,
  );
});

test.each(["ark", "scp"])("an entry of over 2 GiB is refused at its header, as %s", async (kind) => {
  const path = scratchFolder();
  // A matrix of 65536×16384, in a sparse file.
  fs.writeFileSync(path("a.ark"), "long \0BFM \x04\0\0\x01\0\x04\0\x40\0\0");
  fs.truncateSync(path("a.ark"), 20 + 2 ** 32);
  fs.writeFileSync(path("a.scp"), `long ${path("a.ark")}:5\n`);
  await expect(readTable(`${kind}:${path(`a.${kind}`)}`, codecs.matrix).next()).rejects.toMatchObject({
    name: "LimitError",
    message: expect.stringMatching(/key "long".*needs 42949673\d\d bytes, and the limit for reading one is 2147483647/),
  });
});
