/** Kaldi's word_boundary.int, which says where in a word each phone stands. */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { parseInteger } from "../../io/bytes/decimal.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { type FileContents, unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";

const POSITIONS = ["begin", "internal", "end", "singleton", "nonword"] as const;

/** A singleton is a whole word, and a nonword is silence or noise between words. */
export type PhonePosition = (typeof POSITIONS)[number];

/** By the number of the phone. */
export type WordBoundaries = ReadonlyMap<number, PhonePosition>;

/** Reads lines such as "2 begin". A `FormatError` names the line at fault. */
export function readWordBoundaries(contents: FileContents): WordBoundaries {
  const bytes = unwrap(contents);
  return explainFailure(bytes, "a list of word boundaries", [], () => {
    const boundaries = new Map<number, PhonePosition>();
    for (const { line, text } of textLines(bytes, { comments: true })) {
      const fields = text.split(/\s+/, 3);
      const phone = parseInteger(fields[0]) ?? 0;
      const position = POSITIONS.find((name) => name === fields[1]);
      if (fields.length !== 2 || phone < 1 || !position) {
        const expected = `the number of a phone and one of ${POSITIONS.join(", ")}`;
        throw new FormatError(`Expected ${expected}, but found ${quote(text)}`, { line });
      }
      const earlier = boundaries.get(phone) ?? position;
      if (earlier !== position) throw new FormatError(`Phone ${phone} is both ${earlier} and ${position}`, { line });
      boundaries.set(phone, position);
    }
    if (boundaries.size === 0) throw new FormatError("The list of word boundaries has no phones");
    return boundaries;
  });
}
