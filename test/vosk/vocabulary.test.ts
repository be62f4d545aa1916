import { describe } from "vitest";
import { testVocabulary } from "../support/vocabulary-trials.js";

describe("on a composed graph", () => testVocabulary("composed", { further: true }));
describe("on a static graph", () => testVocabulary("static", { main: true, further: true }));
