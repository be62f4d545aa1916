import { describe } from "vitest";
import { testVocabulary } from "../support/vocabulary-trials.js";

describe("on a composed graph", () => testVocabulary("composed", { main: true }));
