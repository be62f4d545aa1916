import { createEngine } from "stridewise";

const engine = await createEngine();
const x = engine.linspace(-3, 3, 200);
const noise = engine.normal([200], { std: 0.1, seed: 1 });
const data = x.mul(2).sin().add(noise);

const weights = {
  w: engine.normal([32], { std: 1.5, seed: 2 }),
  b: engine.normal([32], { std: 2, seed: 3 }),
  v: engine.zeros([32]),
};
const predict = ({ w, b, v }) => x.unsqueeze(1).mul(w).add(b).tanh().matmul(v);
const lossOf = engine.valueAndGrad((it) => predict(it).sub(data).square().mean());

// The forward pass, the gradient and the update become one program.
const step = engine.compile(() => {
  const { value, grad } = lossOf(weights);
  for (const [name, weight] of Object.entries(weights)) {
    weight.sub(grad[name].mul(0.03), { out: weight });
  }
  return value;
});

const loss = Array.from({ length: 1000 }, () => step().item());
show("The last loss:", loss.at(-1).toFixed(4));
plot("The fit", { data, network: predict(weights) }, x);
plot("Each step", { loss });
