// Speech as it is served: many callers on one core, the slowest pushes of one, and a page.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { figure, median, quantile } from "../harness/figure.js";
import { blasKernel, startChild } from "../harness/processes.js";
import { Skip } from "../harness/row.js";
import { compareWords } from "../harness/words.js";
import { installVosk, ROOT } from "../prepare.js";
import { argumentsFor } from "./speech.js";

const PUSH_SECONDS = 0.2;
const CALLERS = 16;
const RECORDINGS_IN_PAGE = 4;

/** The share of words that may differ from Vosk's. These rows hear too few for the 2% of `speech/vosk`. */
const MAX_DIFFERENCE = 0.05;

function checkWords(theirs, ours) {
  const { rate } = compareWords(new Map(theirs.entries()), new Map(ours.entries()));
  if (!(rate <= MAX_DIFFERENCE)) throw new Error(`${100 * rate}% of the words are not Vosk's`);
}

/**
 * Starts Vosk and, for each of `methods`, stridewise, with `callers` each. They take turns to make `pushes` for every caller.
 * Gives each one's `name`, the replies of its `rounds`, its `words` and its `megabytes`.
 */
async function takeTurns(context, model, { methods, callers, pushes }) {
  const args = argumentsFor({ ...context, quick: false }, model);
  installVosk();
  const program = join(ROOT, "bench", "vosk", "callers.cjs");
  const entrants = [];
  // Vosk's own acceptWaveformAsync would use other cores.
  for (const [name, method] of Object.entries({ Vosk: "acceptWaveform", ...methods })) {
    const native = name === "Vosk";
    const child = startChild(context, [program, native ? "vosk" : "stridewise/vosk", method, callers, ...args], native);
    await child.ask();
    entrants.push({ name: native ? `Vosk (BLAS: ${blasKernel(child)})` : name, child, rounds: [] });
  }
  for (let round = 0; round < (context.quick ? 2 : 5); round++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      const { child, rounds } = entrants[(round + turn) % entrants.length];
      rounds.push(await child.ask(pushes));
    }
  }
  for (const entrant of entrants) Object.assign(entrant, await entrant.child.ask("end"));
  if (!context.quick) for (const { words } of entrants.slice(1)) checkWords(entrants[0].words, words);
  return entrants;
}

const withSides = (figure, values, unit) => ({ ...figure, sides: values.map((value) => ({ value, unit })) });

const callersRow = (model) => ({
  name: `live/callers/${model}`,
  async measure(context) {
    const pushes = 6;
    const methods = { batched: "acceptWaveformAsync", "one by one": "acceptWaveform" };
    const [vosk, batched, single] = await takeTurns(context, model, { methods, callers: CALLERS, pushes });
    // The first round warms up.
    const held = ({ rounds }) => rounds.slice(1).map((it) => (CALLERS * pushes * PUSH_SECONDS) / it.cpuSeconds);
    const against = (rival) => {
      const ratios = held(batched).map((callers, round) => callers / held(rival)[round]);
      const sides = [batched, rival].map((entrant) => median(held(entrant)));
      return withSides(figure(`batched : ${rival.name}`, ratios, { unit: "× callers" }), sides, "callers");
    };
    const memory = ({ name, megabytes }) => figure(`memory with ${CALLERS}, ${name}`, [megabytes], { unit: "MB" });
    return [against(vosk), against(single), memory(batched), memory(vosk)];
  },
});

const slowestPushes = {
  name: "live/slowest-pushes",
  async measure(context) {
    const methods = { stridewise: "acceptWaveform" };
    const [vosk, ours] = await takeTurns(context, "stock-size", { methods, callers: 1, pushes: 80 });
    const compare = (label, share, atMost) => {
      const [our, their] = [ours, vosk].map(({ rounds }) => {
        const times = rounds.flatMap(({ pushMs }) => pushMs);
        return quantile(times, share);
      });
      return withSides(
        figure(`${label} : ${vosk.name}`, [our / their], { unit: "× time", atMost }),
        [our, their],
        "ms",
      );
    };
    return [compare("99th percentile", 0.99, 0.5), compare("median", 0.5), compare("slowest", 1)];
  },
};

const inChromium = {
  name: "live/vosk-browser",
  async measure(context) {
    const [model, ...all] = argumentsFor(context);
    const { tsImport } = await import("tsx/esm/api");
    const support = await tsImport("../../test/support/browser.ts", import.meta.url);
    try {
      support.findChromium();
    } catch ({ message }) {
      throw new Skip(message);
    }
    installVosk();
    const paths = all.slice(0, context.quick ? 1 : RECORDINGS_IN_PAGE);
    const waves = Object.fromEntries(paths.map((path, i) => [`/${i}.wav`, readFileSync(path)]));
    const pages = {
      ...waves,
      "/": support.IMPORT_MAP_PAGE,
      "/vosk.js": readFileSync(join(ROOT, "bench", "vosk", "node_modules", "vosk-browser", "dist", "vosk.js")),
      "/model.tar.gz": execFileSync("tar", ["czhf", "-", "-C", dirname(model), basename(model)], {
        maxBuffer: 2 ** 31,
      }),
    };
    const server = await support.serve(ROOT, { pages });
    context.defer(() => server[Symbol.dispose]());
    const browser = await support.launchChromium();
    context.defer(() => browser.close());

    /** Each page has storage of its own, so nothing is cached. */
    const entrant = async (name, program) => {
      const page = await browser.newPage();
      await page.goto(server.url);
      const transcribe = async ([program, ...args]) =>
        (await import("/bench/programs/transcribe-in-page.js"))[program](...args);
      const words = [];
      const args = [program, `${server.url}model.tar.gz`, Object.keys(waves)];
      return { name, words, run: async () => void words.push(...(await page.evaluate(transcribe, args))) };
    };
    const [ours, theirs] = [
      await entrant("stridewise/client", "stridewise"),
      await entrant("vosk-browser", "voskBrowser"),
    ];
    // One round only, since vosk-browser's takes long.
    const standings = await context.race([ours, theirs], { processes: true, quick: true });
    checkWords(theirs.words, ours.words);
    return [standings.speed(ours, theirs, 4)];
  },
};

export const live = [callersRow("stock-size"), callersRow("static"), slowestPushes, inChromium];
