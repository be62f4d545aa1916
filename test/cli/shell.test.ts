import { expect, test } from "vitest";
import { shell } from "../../src/cli/shell.js";
import { collect } from "../support/files.js";

const output = async (command) => Buffer.concat(await collect(shell.read(command))).toString();

/** Like Python, it ignores SIGPIPE and exits with an error when a write fails. */
const ENDLESS = "(trap '' PIPE; exec yes 2>/dev/null)";

test.each([
  `${ENDLESS} | head -c 4`,
  `${ENDLESS}|head -n 2|cat`,
  `${ENDLESS} | sed '2q; s/$(|)//'`,
  `cd "$PWD" && ${ENDLESS} | awk '{ print $1 } NR == 2 { exit }'`,
  `${ENDLESS} | head -c "$(echo "4|" | tr -d '|')"`,
  `for n in \`echo 4\`; do\n${ENDLESS} |\nhead -c $n\ndone`,
  `case a in a|b) [[ a ]] && ${ENDLESS} |& head -c $((4|0));; esac`,
  "yes | head -c 4",
])("a pipeline whose reader has had enough succeeds: %s", async (command) => {
  expect(await output(command)).toBe("y\ny\n");
});

test.each(["(echo y; exit 3) | head -c 4", "(exit 3) | cat | head", "yes | head -c 4 | (cat; exit 3)"])(
  "a program that fails while its output is wanted is an error: %s",
  async (command) => {
    await expect(output(command)).rejects.toThrow(`${JSON.stringify(command)} failed with status 3`);
  },
);

test.each([
  [String.raw`echo 'a|b' "c|\"|" d\|e | cat`, 'a|b c|"| d|e'],
  ["false || echo a", "a"],
  [`echo "a$1" | cat`, "a"],
  ["cat <<END\na|b\nEND", "a|b"],
  [`x='a|b'; echo \${x//|/-} $'c|' # d |`, "a-b c|"],
  ["echo a >| /dev/stdout", "a"],
  ["echo $((1|2)) | cat", "3"],
  [`echo "'$(echo "a|b")'"`, "'a|b'"],
  ["case cat in a|b) echo wrong;; *) echo right;; esac", "right"],
  ["[[ b =~ ^(a|b)$ ]] && echo a", "a"],
])("a | that is no pipe keeps its meaning: %s", async (command, expected) => {
  expect(await output(command)).toBe(`${expected}\n`);
});
