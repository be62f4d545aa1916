import { BackendError, IoError, UnsupportedError } from "../../base/errors.js";

/** These filters are made for calls, and a speech model has not heard their effect. */
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

/** By the name of the browser's error. */
const REFUSALS: Readonly<Record<string, string>> = {
  NotAllowedError: "The microphone was refused. Allow it in the site's settings, beside the address, and try again",
  NotFoundError: "No microphone was found",
  NotReadableError: "The microphone could not be started. Another program may be using it",
};

/** Sound on its way from an AudioWorklet to a port. */
export interface Capture {
  readonly sampleRate: number;
  /** Brings pieces of one channel, and then null. */
  readonly audio: MessagePort;
  /** Whether it stopped because the microphone went away. */
  readonly isDisconnected: boolean;
  /** Sends what is left, and releases the microphone. A stream that the caller gave stays open. */
  stop(): void;
}

export async function capture(worklet: URL, given: MediaStream | undefined): Promise<Capture> {
  const stream = given ?? (await openMicrophone());
  let context: AudioContext | undefined;
  const release = () => {
    if (!given) for (const track of stream.getTracks()) track.stop();
  };
  try {
    context = new AudioContext();
    // A browser may hold it back until a click, and would not start it then unless asked.
    context.resume().catch(() => {});
    await context.audioWorklet.addModule(worklet).catch((cause) => {
      throw new BackendError("The script that captures sound, capture-worklet.js, did not load", { cause });
    });
    const mono = { channelCount: 1, channelCountMode: "explicit" } as const;
    const node = new AudioWorkletNode(context, "stridewise-capture", { numberOfOutputs: 0, ...mono });
    const { port1, port2 } = new MessageChannel();
    node.port.postMessage("start", [port1]);
    node.port.onmessage = () => context?.close();
    context.createMediaStreamSource(stream).connect(node);
    const stopped = new AbortController();
    const captured = {
      sampleRate: context.sampleRate,
      audio: port2,
      isDisconnected: false,
      stop: () => stopped.abort(),
    };
    stopped.signal.addEventListener("abort", () => {
      node.port.postMessage("stop");
      release();
    });
    const onEnded = () => {
      captured.isDisconnected = !given;
      captured.stop();
    };
    stream.getAudioTracks()[0].addEventListener("ended", onEnded, { signal: stopped.signal });
    return captured;
  } catch (error) {
    release();
    await context?.close();
    throw error;
  }
}

async function openMicrophone(): Promise<MediaStream> {
  if (!navigator.mediaDevices) {
    throw new UnsupportedError("A page can use the microphone only if it is served over HTTPS or from localhost");
  }
  return navigator.mediaDevices.getUserMedia({ audio: UNFILTERED }).catch((cause: DOMException) => {
    throw new IoError(REFUSALS[cause.name] ?? `The microphone could not be opened: ${cause.message}`, { cause });
  });
}
