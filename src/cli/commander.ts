/** Commander is CommonJS. `import` would first scan it for its exports, and take twice as long as `require`. */

import { createRequire } from "node:module";
import type * as commander from "commander";

export type Commander = commander.Command;

export const {
  Command: Commander,
  CommanderError,
  Option,
}: typeof commander = createRequire(import.meta.url)("commander");
