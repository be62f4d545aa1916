/** What is said in examples/data/sample.wav. */
export const SAMPLE_TEXT = "every word stays on your own machine and nothing is sent away";
