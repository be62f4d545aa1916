import { expect, it } from "vitest";
import { BackendError, FormatError, ShapeError } from "../../src/base/errors.js";
import { receiveError, sendError } from "../../src/speech/client/protocol.js";

const sent = (error) => receiveError(structuredClone(sendError(error)));

it.each([FormatError, ShapeError])("%o reaches the page with its class, message and location", (Kind) => {
  const error = new Kind("It is wrong").locate({ line: 3 }).locate({ file: "final.mdl" });
  const { message, reason, location } = error;
  const received = sent(error);
  expect(received).toBeInstanceOf(Kind);
  expect([received.message, received.reason, received.location]).toEqual([message, reason, location]);
});

it("any other error is a failure of the worker", () => {
  expect(sent(new TypeError("oops"))).toEqual(new BackendError("The speech worker failed: TypeError: oops"));
});
