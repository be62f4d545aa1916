import { testFeatureCases } from "../support/feature-cases.js";

for (const backend of ["wasm", "js"]) await testFeatureCases("../shared/kaldi-cases/features", backend);
