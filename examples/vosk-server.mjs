// Serves vosk-server's WebSocket protocol. Callers whose audio is waiting advance as one batch.
// Usage: node examples/vosk-server.mjs MODEL_FOLDER [--port=2700] [--host=127.0.0.1] [--origin=https://example.org]...
//          [--sample-rate=8000] [--max-callers=100] [--idle-seconds=60]
// It needs Node 20.13. It has no TLS and no passwords, so put a proxy in front before you give another --host.

import { on } from "node:events";
import { createServer } from "node:http";
import { isDeepStrictEqual, parseArgs, promisify } from "node:util";
import { Model, Recognizer } from "stridewise/vosk";
import { WebSocketServer } from "ws";

const MAX_MESSAGE_BYTES = 2 ** 20;
/** With more than this waiting, a caller's socket is not read, so one that sends too fast is held back. */
const MAX_QUEUED_MESSAGES = 4;

const text = (fallback) => ({ type: "string", default: fallback });
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    host: text("127.0.0.1"),
    port: text("2700"),
    origin: { ...text([]), multiple: true },
    "sample-rate": text("8000"),
    "max-callers": text("100"),
    "idle-seconds": text("60"),
  },
});
const [sampleRate, maxCallers, idleSeconds] = ["sample-rate", "max-callers", "idle-seconds"].map((name) => {
  if (flags[name] > 0 && flags[name] <= 1e6) return Number(flags[name]);
  throw new Error(`--${name} must be a number above 0, up to a million`);
});
const model = new Model(positionals[0] ?? "model");

/** Any page that a browser shows can reach a local port. Some programs name the server itself, which has no pages. */
function verifyClient({ origin }, answer) {
  const own = ["localhost", "127.0.0.1"].map((host) => `http://${host}:${server.address().port}`);
  if (origin !== undefined && ![...own, ...flags.origin].includes(origin)) answer(false, 403, "See --origin");
  else answer(sockets.clients.size < maxCallers, 503, "Too many callers");
}

function configOf({ sample_rate = sampleRate, phrase_list, words = true, max_alternatives = 0 }) {
  return { sample_rate, phrase_list: phrase_list ?? [], words, max_alternatives };
}

/** Each message but a `config` gets one reply, in order. */
async function converse(socket) {
  const send = promisify(socket.send.bind(socket));
  const startIdling = () => setTimeout(() => socket.terminate(), 1000 * idleSeconds);
  let idle = startIdling();
  let config = configOf({});
  let recognizer;
  // This also drops any audio that a caller who hangs up has left.
  socket.on("close", () => recognizer?.free());
  try {
    const messages = on(socket, "message", { close: ["close"], highWaterMark: MAX_QUEUED_MESSAGES });
    for await (const [data, isAudio] of messages) {
      if (socket.readyState !== socket.OPEN) break;
      const command = isAudio ? {} : JSON.parse(data);
      if (command?.config) {
        const changed = configOf({ ...config, ...command.config });
        if (recognizer && !isDeepStrictEqual(changed, config)) throw new Error("config must come before the audio");
        config = changed;
        continue;
      }
      if (!isAudio && !command?.eof && !command?.reset) throw new Error("A text message must be config, eof or reset");
      clearTimeout(idle);
      if (!recognizer) {
        recognizer = new Recognizer({ model, sampleRate: config.sample_rate, grammar: config.phrase_list });
        recognizer.setWords(config.words);
        recognizer.setMaxAlternatives(Number(config.max_alternatives));
      }
      const reply = isAudio ? await hear(recognizer, data) : recognizer.finalResult();
      // A caller who reads no replies is idle too.
      idle = startIdling();
      await send(JSON.stringify(reply));
      if (command.eof) break;
    }
    socket.close(1000);
  } catch (error) {
    socket.send(JSON.stringify({ error: error.message }));
    socket.close(1008);
  } finally {
    clearTimeout(idle);
    recognizer?.free();
    socket.resume();
  }
}

async function hear(recognizer, audio) {
  return (await recognizer.acceptWaveformAsync(audio)) ? recognizer.result() : recognizer.partialResult();
}

const server = createServer((_, response) => response.writeHead(426).end("This is a WebSocket server\n"));
// These two bound the connections that never become callers.
server.maxConnections = 2 * maxCallers + 10;
server.timeout = 1000 * idleSeconds;
const sockets = new WebSocketServer({ server, verifyClient, maxPayload: MAX_MESSAGE_BYTES });
// ws itself closes a socket that breaks the protocol.
sockets.on("connection", (socket) => converse(socket.on("error", () => {})));
server.listen(Number(flags.port), flags.host || "127.0.0.1", () => {
  const { address, port } = server.address();
  console.log(`Listening on ${address} port ${port}`);
});
