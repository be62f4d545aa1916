/** Commander is CommonJS. To import it, Node would first scan it for its exports, which doubles the time that it takes. */

import { createRequire } from "node:module";
import type * as commander from "commander";

export type Commander = commander.Command;

export const {
  Command: Commander,
  CommanderError,
  Option,
}: typeof commander = createRequire(import.meta.url)("commander");
