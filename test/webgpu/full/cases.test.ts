import { FIXTURE_CASES, testCases } from "../../support/cases.js";

testCases(FIXTURE_CASES, ["webgpu"]);
