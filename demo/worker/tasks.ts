/** All that a worker can be asked to do. Each task is loaded when it is first called. */
export const TASKS = {
  probe: async () => (await import("./engine.js")).probe,
  play: async () => (await import("../playground/task.js")).play,
  runModel: async () => (await import("../model/task.js")).runModel,
  compile: async () => (await import("../compiler/task.js")).compile,
  race: async () => (await import("../compiler/task.js")).race,
  trainMoons: async () => (await import("../train/moons-task.js")).trainMoons,
  trainText: async () => (await import("../train/text-task.js")).trainText,
  benchmark: async () => (await import("../benchmark/task.js")).benchmark,
};
