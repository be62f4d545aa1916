import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { ArgumentError, FormatError, IoError, LimitError } from "../../src/base/errors.js";
import { tarEntries } from "../../src/io/bytes/tar.js";
import { writeZip } from "../../src/io/bytes/zip.js";
import { openModelPath } from "../../src/node/model-folder.js";
import { readFst } from "../../src/speech/fst/read.js";
import { openModelFolder } from "../../src/speech/model/open.js";
import { readModelFolder } from "../../src/speech/model/parts.js";
import { collect, inChunks, scratchFolder } from "../support/files.js";
import { graphFixture, TINY_EXTRACTOR, tar, tinyModel, writeFolder } from "../support/graphs.js";

const MODEL = tinyModel(TINY_EXTRACTOR);
const SIZE = [...MODEL.values()].reduce((sum, { length }) => sum + length, 0);
const UNUSED = [
  ["rescore/G.fst", Buffer.from("a big file")],
  ["rnnlm/final.raw", Buffer.from("another")],
];
const under = (root, files = [...MODEL, ...UNUSED]) => files.map(([path, bytes]) => [root + path, bytes]);
const filesOf = async (source, options) => (await openModelPath(source, options)).files;
const tarGz = (entries) => gzipSync(tar(entries));

function onDisk(files) {
  const path = scratchFolder();
  writeFolder(path(), files);
  return path;
}

/** Gives the URL of a server of the files, and the requests that it has had. */
async function serve(files, missing = (response) => response.writeHead(404).end()) {
  const requests = [];
  const server = createServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    const bytes = new Map(files).get(url.split("?")[0].slice(1));
    if (bytes) response.writeHead(200, { "Content-Length": bytes.length }).end(bytes);
    else missing(response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/`, requests };
}

const LONG = `${"modèle-".repeat(20)}/`;
const paxRecord = (key, value) => {
  const rest = Buffer.from(` ${key}=${value}\n`);
  return `${rest.length + `${rest.length + 2}`.length}${rest}`;
};
const withHeaders = (header) => under(LONG).flatMap(([path, bytes]) => [header(path), ["cut short", bytes]]);
const appleDoubles = under("__MACOSX/m/").map(([path]) => [path.replace(/[^/]*$/, "._$&"), Buffer.from("\0\x05")]);
const backslashed = under("m/").map(([path, bytes]) => [path.replaceAll("/", "\\"), bytes]);

test.each([
  ["a zip", writeZip(under(""), true)],
  ["a zip from macOS", writeZip([...appleDoubles, ["m/", new Uint8Array(0)], ...under("m/")], true)],
  ["a zip from PowerShell", writeZip(backslashed, false)],
  ["a tar.gz of ./", tarGz([["./", "", { type: "5" }], ...under("./")])],
  ["a tar.gz that is padded with zeros", Buffer.concat([tarGz(MODEL), Buffer.alloc(9000)])],
  [
    "a tar.gz of two members",
    Buffer.concat([tar(MODEL).subarray(0, 700), tar(MODEL).subarray(700)].map((it) => gzipSync(it))),
  ],
  ["a tar two folders deep", tar(under("a/b/"))],
  ["ustar's prefixes", tarGz(under("").map((entry) => [...entry, { prefix: "p".repeat(150) }]))],
  ["GNU's long names", tarGz(withHeaders((path) => ["././@LongLink", `${path}\0`, { type: "L" }]))],
  [
    "pax's long names",
    tarGz([
      ["pax_global_header", paxRecord("comment", "git"), { type: "g" }],
      ...withHeaders((path) => ["x", paxRecord("xattr", "\0\n9 path=\n") + paxRecord("path", path), { type: "x" }]),
    ]),
  ],
])("%s gives the files that are needed, as bytes, a File or a path", async (_, bytes) => {
  const file = new File([bytes], "model");
  for (const source of [bytes, new Uint8Array(bytes).buffer, file, [file], onDisk([["a", bytes]])("a")]) {
    expect(await filesOf(source)).toEqual(MODEL);
  }
});

test("a tar file reads the same in pieces of any size", async () => {
  const pieces = async function* () {
    yield* inChunks(tar(MODEL), 7);
  };
  const files = new Map();
  for await (const { path, chunks } of tarEntries(pieces())) {
    files.set(path, new Uint8Array(Buffer.concat(await collect(chunks))));
  }
  expect(files).toEqual(MODEL);
});

test("a link in a tar file is followed, or refused: never left out", async () => {
  const linked = (type, target) => filesOf(tar([...under("./m/"), ["./m/am/global_cmvn.stats", "", { type, target }]]));
  const expected = new Map([...MODEL, ["am/global_cmvn.stats", MODEL.get("ivector/global_cmvn.stats")]]);
  expect(await linked("1", "./m/ivector/global_cmvn.stats")).toEqual(expected);
  expect(await linked("2", "../ivector/global_cmvn.stats")).toEqual(expected);
  await expect(linked("2", "../../exp/stats")).rejects.toThrow('"m/am/global_cmvn.stats" is a link to "exp/stats"');
});

test("a damaged archive is refused by name, also if only its checksum shows it", async () => {
  const packed = tarGz(MODEL);
  const spoiled = [packed.subarray(0, -20), Buffer.from(packed).fill(0, packed.length - 8, packed.length - 4)];
  for (const bytes of [...spoiled, tar(MODEL).subarray(0, 2000), writeZip(MODEL, true).subarray(0, -30)]) {
    const error = await filesOf(new File([bytes], "m.bin")).catch((it) => it);
    expect(error).toBeInstanceOf(FormatError);
    expect(error.message).toMatch(/^m\.bin.*damaged or cut short/);
  }
  const { url } = await serve([["m.tgz", spoiled[1]]]);
  await expect(filesOf(`${url}m.tgz`)).rejects.toThrow("damaged or cut short");
  await expect(filesOf(Buffer.from("<html>"))).rejects.toThrow(/zip or tar.gz, but this is an HTML page/);
  await expect(filesOf(tar(UNUSED))).rejects.toThrow("neither am/final.mdl nor final.mdl");
  await expect(filesOf(tar([...under("a/"), ...under("b/")]))).rejects.toThrow('such as "a/" and "b/"');
});

test("a folder is found by its path or file URL, or one deeper, and errors have the whole path", async () => {
  const path = onDisk([["README", ""], ...under("m/")]);
  for (const source of [path("m"), `${path("m")}/`, path(), pathToFileURL(path("m")), pathToFileURL(path()).href]) {
    expect(await filesOf(source)).toEqual(MODEL);
  }
  writeFileSync(path("m/graph/Gr.fst"), "");
  await expect(openModelPath(path()).then(readModelFolder)).rejects.toThrow(
    `${path("m/graph/Gr.fst")}: Expected an FST`,
  );
  await expect(filesOf(path("none"))).rejects.toThrow(
    new IoError(`Cannot read ${path("none")}: no such file or directory`),
  );
  symlinkSync("gone", path("m/am/global_cmvn.stats"));
  await expect(filesOf(path())).rejects.toThrow(/Cannot read .*am.global_cmvn.stats/);
});

test("a file past the limit is refused before it is read", async () => {
  const path = onDisk([...MODEL, ["big.zip", writeZip(MODEL, true)]]);
  for (const name of ["graph/Gr.fst", "big.zip"]) truncateSync(path(name), 2 ** 31);
  await expect(filesOf(path())).rejects.toThrow(LimitError);
  await expect(filesOf(path())).rejects.toThrow(path("graph/Gr.fst"));
  await expect(filesOf(path("big.zip"))).rejects.toThrow("unpack it");
});

test("chosen files are placed by their paths, or else by their names", async () => {
  const chosen = (files, hasPaths) =>
    files.map(([path, bytes]) =>
      Object.assign(new File([bytes], basename(path)), { webkitRelativePath: hasPaths ? path : "" }),
    );
  expect(await filesOf(chosen(under("m/"), true))).toEqual(MODEL);
  expect(await filesOf(chosen(under("m/"), false))).toEqual(MODEL);
  const flat = [...MODEL].filter(([path]) => path !== "conf/model.conf");
  expect(await openModelFolder(chosen(flat, false))).toEqual({
    files: new Map(flat),
    place: { root: "", isFlat: true },
    warnings: [],
  });
  const twice = chosen([...MODEL, ["am/global_cmvn.stats", "other"]], false);
  await expect(filesOf(twice)).rejects.toThrow('Two files are named "global_cmvn.stats"');
});

test("a URL is an archive, or with a final slash a folder, of which only what is needed is fetched", async () => {
  const { url, requests } = await serve([["m.zip", writeZip(MODEL, true)], ...under("m/")]);
  expect(await filesOf(new URL("m.zip", url))).toEqual(MODEL);
  expect(await filesOf(`${url}m/?key=1`)).toEqual(MODEL);
  const fetched = requests.filter((request) => request.startsWith("GET /m/"));
  expect(fetched.sort()).toEqual([...MODEL.keys()].map((path) => `GET /m/${path}?key=1`).sort());
  await expect(filesOf(`${url}none.zip?key=secret`)).rejects.toThrow(
    new IoError(`Cannot read ${url}none.zip: the server answered with status 404`),
  );
});

test("an app's own page means that a file is absent, but a server's failure does not", async () => {
  const app = await serve(MODEL, (response) => response.writeHead(200, { "Content-Type": "text/html" }).end("<html>"));
  expect(await filesOf(app.url)).toEqual(MODEL);
  const failing = await serve(MODEL, (response) => response.writeHead(503).end());
  await expect(filesOf(failing.url)).rejects.toThrow("status 503");
});

test("a download that stalls can be cancelled, and one that breaks is an IoError", async () => {
  const responses = [];
  const { url } = await serve([], (response) => {
    responses.push(response);
    response.writeHead(200).write(tarGz(MODEL).subarray(0, 100));
  });
  const controller = new AbortController();
  const onProgress = () => setTimeout(() => controller.abort("enough"));
  await expect(filesOf(`${url}m`, { signal: controller.signal, onProgress })).rejects.toBe("enough");
  await expect(filesOf(`${url}m`, { onProgress: () => responses.at(-1).destroy() })).rejects.toThrow(IoError);
});

test("progress rises to the total, and cancelling stops it", async () => {
  const archives = [tarGz(MODEL), writeZip(MODEL, true)].map((bytes) => [bytes, bytes.length]);
  for (const [source, total] of [[onDisk(under(""))(), SIZE], ...archives]) {
    const seen = [];
    await filesOf(source, { onProgress: (progress) => seen.push(progress) });
    expect(seen.at(-1)).toEqual({ loaded: total, total });
    expect(seen).toEqual(seen.toSorted((a, b) => a.loaded - b.loaded));

    const controller = new AbortController();
    const reason = new Error("Enough");
    let calls = 0;
    const onProgress = () => ++calls && controller.abort(reason);
    await expect(filesOf(source, { signal: controller.signal, onProgress })).rejects.toBe(reason);
    expect(calls).toBe(1);
  }
});

test("the arcs of a const graph are used where they lie", async () => {
  const model = tinyModel({ "graph/HCLG.fst": graphFixture("G-const.fst") });
  for (const source of [onDisk(model)(), tarGz(model)]) {
    const bytes = (await filesOf(source)).get("graph/HCLG.fst");
    expect(readFst(bytes).fst.arcs.buffer).toBe(bytes.buffer);
  }
});

test.each([[undefined], [7], [{}], [["final.mdl"]], ["a/path"], [MODEL, { onProgress: 1 }], [MODEL, { progress: 1 }]])(
  "wrong arguments are an ArgumentError (%#)",
  (source, options) => expect(openModelFolder(source, options)).rejects.toThrow(ArgumentError),
);
