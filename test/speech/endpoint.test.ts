import { describe, expect, test } from "vitest";
import { isEndpoint } from "../../src/speech/search/endpoint.js";

describe("an endpoint", () => {
  const always = {
    mustContainNonsilence: false,
    minTrailingSilence: 0,
    maxRelativeCost: Infinity,
    minUtteranceLength: 0,
  };
  const ends = (rules, frames, trailingSilenceFrames, finalRelativeCost = Infinity) =>
    isEndpoint(
      rules.map((rule) => ({ ...always, ...rule })),
      { frames, trailingSilenceFrames, finalRelativeCost },
      0.03,
    );

  test.each([
    [{ mustContainNonsilence: true }, [9, 9], [9, 8]],
    [{ minTrailingSilence: 0.75 }, [40, 24], [40, 25]],
    [{ maxRelativeCost: 2 }, [9, 0, 2.1], [9, 0, 2]],
    [{ minUtteranceLength: 20 }, [666, 0], [667, 0]],
    [{}, [0, 0], [1, 0]],
  ])("by %o is not at %j, but at %j", (rule, before, after) => {
    expect([ends([rule], ...before), ends([rule], ...after)]).toEqual([false, true]);
  });

  test("needs all of one rule's conditions", () => {
    const [silence, length] = [{ minTrailingSilence: 1 }, { minUtteranceLength: 1 }];
    expect([ends([{ ...silence, ...length }], 40, 0), ends([silence, length], 40, 0)]).toEqual([false, true]);
  });
});
