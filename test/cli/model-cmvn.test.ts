import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/files.js";
import { runInProcess } from "./in-process.js";

test.each([
  ["global_cmvn.stats", "[ 1 2 ]", /needs CMVN.*apply-cmvn-online$/],
  ["online_cmvn", "", /needs CMVN.*apply-cmvn-online$/],
  ["cmvn_opts", "\n", /needs CMVN.*apply-cmvn$/],
  ["cmvn_opts", "--norm-means=false --norm-vars=false\n", /Cannot read .*final\.mdl/],
])("with %s holding %j beside the model, compute on audio stops at %s", async (name, contents, message) => {
  const path = scratchFolder();
  writeFileSync(path(name), contents);
  const line = "compute --threads=1 --mfcc-config=@mfcc.conf @final.mdl @a.wav ark:@out.ark";
  await expect(runInProcess(line, path())).rejects.toThrow(message);
});
