/** What passes between a page and its worker. Every type follows from the signatures in tasks.ts. */

import type { TASKS } from "./tasks.js";

/** How a task tells its page of a partial result. `part` is how much of the work is done, from 0 to 1. */
export type Report<Progress> = (progress: Progress, part: number) => void;

export type TaskName = keyof typeof TASKS;

type Task<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

export type InputOf<Name extends TaskName> = Parameters<Task<Name>>[0];
export type ResultOf<Name extends TaskName> = Awaited<ReturnType<Task<Name>>>;
export type ProgressOf<Name extends TaskName> =
  Parameters<Task<Name>>[1] extends Report<infer Progress> ? Progress : never;

export interface Call<Name extends TaskName> {
  readonly task: Name;
  readonly input: InputOf<Name>;
}

export type Reply<Progress, Result> =
  | { readonly kind: "progress"; readonly progress: Progress; readonly part: number }
  | { readonly kind: "result"; readonly result: Result }
  | { readonly kind: "error"; readonly message: string; readonly line?: number };
