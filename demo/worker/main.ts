import type { StridewiseError } from "stridewise";
import { messageOf } from "../shell/format.js";
import type { Call, Reply, Report, TaskName } from "./protocol.js";
import { TASKS } from "./tasks.js";

const reply = (message: Reply<unknown, unknown>) => self.postMessage(message);

self.onmessage = async ({ data: { task, input } }: MessageEvent<Call<TaskName>>) => {
  try {
    // The cast is safe: `Job` checks the input's type against the task's.
    const run = (await TASKS[task]()) as (input: unknown, report: Report<unknown>) => unknown;
    reply({
      kind: "result",
      result: await run(input, (progress, part) => reply({ kind: "progress", progress, part })),
    });
  } catch (error) {
    reply({ kind: "error", message: messageOf(error), line: (error as Partial<StridewiseError>)?.location?.line });
  }
};
