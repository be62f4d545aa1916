import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { codecs, readArchive, readMatrix, readNpz, writeArchive, writeNpy } from "../../src/entries/io.js";
import { FIXTURE_CASES, relativeDifference, TOLERANCE } from "../support/cases.js";
import { bash, CLI } from "../support/cli.js";
import { matrixOf, scratchFolder } from "../support/files.js";

const caseFolder = (name) => resolve(FIXTURE_CASES, name);
const load = (path, codec = codecs.matrix) => readArchive(readFileSync(path), codec);

function expectKaldi(actual, expected) {
  expect(actual.map(([key, { rows }]) => [key, rows])).toEqual(expected.map(([key, { rows }]) => [key, rows]));
  const valuesOf = ([, value]) => value.data ?? value;
  expect(relativeDifference(expected.map((entry, i) => [valuesOf(actual[i]), valuesOf(entry)]))).toBeLessThan(
    TOLERANCE,
  );
}

/** A folder with in.ark, which is larger than a pipe holds, and an earlier out.ark. */
function folderWithEarlierOutput() {
  const path = scratchFolder();
  const matrix = { rows: 1000, cols: 50, data: new Float32Array(50_000) };
  writeFileSync(
    path("in.ark"),
    writeArchive(
      [..."abcdefghij"].map((key) => [key, matrix]),
      codecs.matrix,
    ),
  );
  writeFileSync(path("out.ark"), "earlier");
  return path;
}

function expectUntouched(path) {
  expect(readdirSync(path())).toEqual(["in.ark", "out.ark"]);
  expect(readFileSync(path("out.ark"), "utf8")).toBe("earlier");
}

describe("compute and xvector", () => {
  test("Kaldi's own command line gives Kaldi's output, with the model from a pipe", () => {
    const folder = caseFolder("tdnnf-vosk");
    const { command } = JSON.parse(readFileSync(`${folder}/case.json`, "utf8"));
    const words = command
      .replace("nnet3-compute", "")
      .replace("model.mdl", "'gzip < model.mdl |'")
      .replace("ark:output.ark", "ark:-");
    const { status, bytes, stderr } = bash(`stridewise compute ${words}`, folder);
    expect([status, stderr]).toEqual([0, "stridewise compute: Done 5 utterances, failed for 0\n"]);
    expectKaldi(readArchive(bytes, codecs.matrix), load(`${folder}/output.ark`));
  });

  test("--looped gives Kaldi's looped output", () => {
    const folder = caseFolder("tdnnf-vosk");
    const flags =
      "--looped --frame-subsampling-factor=3 --frames-per-chunk=21 --online-ivectors=ark:ivector.ark --online-ivector-period=10";
    const { bytes } = bash(`stridewise compute --threads=1 ${flags} model.mdl ark:input.ark ark,t:-`, folder);
    expectKaldi(readArchive(bytes, codecs.matrix), load(`${folder}/output-looped.ark`));
  });

  test("i-vectors are found by speaker, and bad utterances are skipped and counted", () => {
    const path = scratchFolder();
    const folder = caseFolder("tdnn-lda-ivector");
    const [key, features] = load(`${folder}/input.ark`).at(-1);
    const ivector = new Map(load(`${folder}/ivector.ark`, codecs.vector)).get(key);
    writeFileSync(
      path("in.ark"),
      writeArchive(
        [
          ["empty", matrixOf([])],
          ["stranger\u009b", features],
          [key, features],
        ],
        codecs.matrix,
      ),
    );
    writeFileSync(path("spk.ark"), writeArchive([["spk", ivector]], codecs.vector));
    writeFileSync(path("utt2spk"), `stranger\u009b nobody\n${key} spk\n`);
    const { command } = JSON.parse(readFileSync(`${folder}/case.json`, "utf8"));
    writeFileSync(path("a.conf"), command.match(/--\S+/g).join("\n"));

    const flags = "--backend=js --config=a.conf --ivectors=ark:spk.ark --utt2spk=ark:utt2spk";
    const { status, stderr } = bash(
      `stridewise compute ${flags} "${folder}"/model.[mr]* ark:in.ark ark:out.ark`,
      path(),
    );
    expect(stderr.split("\n")).toEqual([
      'stridewise compute: warning: Skipping "empty": it has no frames',
      'stridewise compute: warning: Skipping "stranger\\u009b": its speaker "nobody" has no i-vector',
      "stridewise compute: Done 1 utterance, failed for 2",
      "",
    ]);
    expect(status).toBe(0);
    expectKaldi(load(path("out.ark")), load(`${folder}/output.ark`).slice(-1));
  });

  test("xvector gives Kaldi's output, and fails if every utterance is skipped", () => {
    const folder = caseFolder("xvector");
    const run = (flags) => bash(`stridewise xvector --threads=1 ${flags} model.raw ark:input.ark ark:-`, folder);
    const { bytes } = run("--chunk-size=40 --min-chunk-size=25");
    expectKaldi(readArchive(bytes, codecs.vector), load(`${folder}/output-chunked.ark`, codecs.vector));
    expect(run("--pad-input=false --min-chunk-size=1000")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Done 0 utterances, failed for 5"),
    });
  });
});

describe("copy", () => {
  test("a mixed table goes to npz and back through pipes, and an npy file becomes a matrix", () => {
    const path = scratchFolder();
    const text = "__proto__  [\n  1.5 2 ]\nv  [ 3 ]\nali 4 5 \n";
    writeFileSync(path("in.txt"), text);
    writeFileSync(path("m.npy"), writeNpy({ shape: [1, 2], data: Int32Array.of(7, 8) }));
    const { status, stdout } = bash(
      `stridewise copy --write-num-frames=ark,t:lengths "ark:cat in.txt > /dev/stdout |" a.npz &&
       stridewise copy a.npz "ark,t:| cat /dev/stdin" && stridewise copy --compress --compression-method=6 m.npy m.mat`,
      path(),
    );
    expect([status, stdout]).toEqual([0, text]);
    expect([...readNpz(readFileSync(path("a.npz"))).values()].map(({ shape }) => shape)).toEqual([[1, 2], [1], [2]]);
    expect(readFileSync(path("lengths"), "utf8")).toBe("__proto__ 1 \nv 1 \nali 2 \n");
    expect(readFileSync(path("m.mat"), "latin1")).toMatch(/^.BCM3 /);
    expect(readMatrix(readFileSync(path("m.mat")))).toEqual(matrixOf([[7, 8]]));
  });
});

describe("a run that goes wrong", () => {
  test.each([
    [
      "a command fails in the middle of a pipeline",
      `stridewise copy "ark:cat in.ark | (cat; exit 3) | cat |" ark:out.ark`,
      "status 3",
    ],
    [
      "the command that is written to fails",
      `stridewise copy --write-num-frames=ark:out.ark ark:in.ark "ark:| exit 4"`,
      "status 4",
    ],
    [
      "the input is cut short",
      "head -c 300000 in.ark | stridewise copy ark:- ark,scp:out.ark,out.scp",
      'standard input, key "b"',
    ],
    [
      "there is no room for the file",
      "ulimit -f 500; stridewise copy ark:in.ark ark:out.ark",
      "Cannot write out.ark: file too large",
    ],
    [
      "a closed pipe costs a file",
      "stridewise copy --write-num-frames=ark:out.ark ark:in.ark ark:- | head -c 1",
      "broken pipe, which left .*out.ark unwritten",
    ],
    [
      "the table of lengths cannot be finished",
      `stridewise copy --write-num-frames="ark:| cat > /dev/null; exit 5" ark:in.ark ark:out.ark`,
      "status 5",
    ],
    [
      "the table of lengths of an npz cannot be finished",
      `stridewise copy --write-num-frames="ark:| cat > /dev/null; exit 5" ark:in.ark out.npz`,
      "status 5",
    ],
    [
      "two outputs are one file",
      "stridewise copy --write-num-frames=ark:./out.ark ark:in.ark ark:out.ark",
      "Two outputs",
    ],
    ["a script holds a command", `echo "a touch ran |" | stridewise copy scp:- ark:out.ark`, "--allow-commands"],
    [
      "the model is an archive",
      "stridewise compute --threads=1 in.ark ark:in.ark ark:out.ark",
      "in.ark: .*a Kaldi archive",
    ],
    ["an argument is missing", "stridewise init out.ark", "missing required argument 'model'"],
    ["two outputs are standard output", "stridewise copy --write-num-frames=ark:- ark:in.ark ark:-", "Two outputs"],
    ["a flag is misspelled", "stridewise copy --compres ark:in.ark ark:out.ark", "Did you mean --compress"],
  ])("says so in one line and changes no file when %s", (_, script, message) => {
    const path = folderWithEarlierOutput();
    const { status, stderr } = bash(script, path());
    expect(stderr).toMatch(new RegExp(`^stridewise \\w+: error: .*${message}.*\\n$`));
    expect(status).toBe(1);
    expectUntouched(path);
  });

  test.each(["SIGINT", "SIGTERM"])("leaves nothing behind on %s", async (signal) => {
    const path = folderWithEarlierOutput();
    const child = spawn(process.execPath, [CLI, "copy", "--verbose=1", "ark:-", "ark,scp:out.ark,out.scp"], {
      cwd: path(),
    });
    child.stdin.write("a [ 1 ]\n");
    await once(child.stderr, "data");
    expect(readdirSync(path())).toHaveLength(4);
    child.kill(signal);
    expect(await once(child, "exit")).toEqual([null, signal]);
    expectUntouched(path);
  });

  test("is quiet when its reader has had enough", () => {
    const result = bash("stridewise copy ark:in.ark ark,t:/dev/stdout | head -c 4", folderWithEarlierOutput()());
    expect(result).toMatchObject({ status: 0, stdout: "a  [", stderr: "" });
  });

  test.runIf(existsSync("/dev/full"))("shows a stack trace when asked", () => {
    const { stderr } = bash("stridewise copy --stack-trace ark:in.ark ark:/dev/full", folderWithEarlierOutput()());
    expect(stderr).toMatch(/no space left on device\n.*\n +at /s);
  });
});

test("--version and --help print and succeed", () => {
  const { status, stdout } = bash("stridewise --version && stridewise compute --help", ".");
  expect(status).toBe(0);
  expect(stdout.split("\n")[0]).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
  expect(stdout).toMatch(/--frames-per-chunk=<n>.*with no effect: --use-gpu/s);
});

test("a name from a model cannot command the terminal", () => {
  const path = scratchFolder();
  const name = "\x1bc";
  const nodes = `input-node name=input dim=1\ncomponent-node name=a component=${name} input=input\noutput-node name=output input=a`;
  const component = `<ComponentName> ${name} <TanhComponent> <Dim> 1 </TanhComponent>`;
  writeFileSync(path("a.raw"), `<Nnet3>\n${nodes}\n\n<NumComponents> 1 ${component} </Nnet3>`);
  const { status, stdout } = bash("stridewise info a.raw && stridewise plan a.raw", path());
  expect([status, stdout.includes("\x1b"), stdout.includes("\\u001bc")]).toEqual([0, false, true]);
});
