import arrays from "./samples/arrays.js?raw";
import compile from "./samples/compile.js?raw";
import fft from "./samples/fft.js?raw";
import gradients from "./samples/gradients.js?raw";
import linalg from "./samples/linalg.js?raw";
import nn from "./samples/nn.js?raw";

/** A page's address names one by its key. */
export const SAMPLES = new Map([
  ["arrays", { title: "Arrays and views", code: arrays }],
  ["linalg", { title: "Linear algebra: compress a picture", code: linalg }],
  ["fft", { title: "Fourier transforms: remove noise", code: fft }],
  ["nn", { title: "Layers: edges and attention", code: nn }],
  ["compile", { title: "Compiling: the Mandelbrot set", code: compile }],
  ["gradients", { title: "Gradients: train a network", code: gradients }],
]);
