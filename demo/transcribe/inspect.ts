/** What a file says of itself, before it is decoded. */

/** Programs that write a wave file to a pipe state about this size, or more, for "unknown". */
const UNKNOWN_SIZE = 0x7fff0000;
/** Writers miscount their headers, and the stated lengths of some formats are estimates. */
const [SLACK_BYTES, SLACK_SECONDS, SLACK_PART] = [1024, 0.5, 0.02];

/** Whether it states more than the `seconds` that were decoded. A browser decodes what there is, and says nothing. */
export async function isTruncated(file: File, seconds: number): Promise<boolean> {
  // The browser takes a wave file's length from what is there, so its header must be asked.
  if ((await file.slice(0, 4).text()) === "RIFF") {
    const stated = new DataView(await file.slice(4, 8).arrayBuffer()).getUint32(0, true);
    return stated < UNKNOWN_SIZE && stated > file.size + SLACK_BYTES;
  }
  const stated = (await loadMetadata(file)).duration;
  return Number.isFinite(stated) && stated > seconds * (1 + SLACK_PART) + SLACK_SECONDS;
}

/** Quick at any length, so that a wrong file need not end a run. */
export async function isPlayable(file: File): Promise<boolean> {
  return (await loadMetadata(file)).error === null;
}

async function loadMetadata(file: File): Promise<HTMLAudioElement> {
  const audio = new Audio(URL.createObjectURL(file));
  await new Promise((resolve) => {
    for (const event of ["loadedmetadata", "error"]) audio.addEventListener(event, resolve);
    // A hidden tab, or a phone, may put off loading it.
    setTimeout(resolve, 2000);
  });
  URL.revokeObjectURL(audio.src);
  return audio;
}
