import { testFeatureCases } from "../support/feature-cases.js";

for (const backend of ["wasm", "js"]) await testFeatureCases("test/fixtures/features", backend);
