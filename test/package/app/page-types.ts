// Compiled, never run. The client's declarations name the DOM's types.

import { createSpeechClient } from "stridewise/client";

export async function dictate(stream: MediaStream): Promise<void> {
  const client = createSpeechClient("model.zip");
  // @ts-expect-error
  await client.listen({ sampleRate: 16000 });
  for await (const { text } of await client.listen({ stream })) document.body.append(text);
}
