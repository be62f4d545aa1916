import { createEngine } from "stridewise";
import { attention, conv2d, maxPool2d } from "stridewise/nn";

const engine = await createEngine();
const x = engine.linspace(-1, 1, 128);
const y = x.unsqueeze(1);
const picture = y.hypot(x).less(0.8).add(y.abs().add(x.abs()).less(0.5));
image("A picture", picture);

// Sobel's two filters, as a layer with two output channels.
const sobel = engine.tensor([1, 0, -1, 2, 0, -2, 1, 0, -1], { shape: [3, 3] });
const kernels = engine.stack([sobel, sobel.t()]).unsqueeze(1);
const slopes = conv2d(picture.reshape([1, 1, 128, 128]), kernels, { padding: "same" });
const edges = slopes.norm({ axis: 1, keepDims: true });
image("Its edges", edges.squeeze());
image("Pooled by 4", maxPool2d(edges, 4).squeeze());

// With the identity for values, attention gives its own weights.
const [query, key] = [1, 2].map((seed) => engine.normal([1, 1, 16, 8], { seed }));
const identity = engine.eye(16).reshape([1, 1, 16, 16]);
const weights = attention(query, key, identity, { causal: true });
image("Causal attention", weights.squeeze());
