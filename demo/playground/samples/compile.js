import { createEngine } from "stridewise";

const engine = await createEngine();
const cx = engine.linspace(-2.1, 0.7, 420);
const cy = engine.linspace(-1.1, 1.1, 330).unsqueeze(1);

// One step of z = z² + c, at every pixel.
function step(x, y, count) {
  count.add(x.square().add(y.square()).less(4), { out: count });
  const real = x.square().sub(y.square()).add(cx);
  y.copyFrom(x.mul(y).mul(2).add(cy));
  x.copyFrom(real);
}

function run(name, next) {
  const [x, y, count] = [0, 0, 0].map(() => engine.zeros([330, 420]));
  const start = performance.now();
  for (let i = 0; i < 50; i++) engine.scope(() => next(x, y, count));
  show(name, Math.round(performance.now() - start), "ms");
  return count;
}

run("Op by op:", step);
// compile fuses each chain of ops into one pass over memory.
const count = run("Compiled:", engine.compile(step));

const shade = count.remainder(50).div(50).unsqueeze(2);
image("The Mandelbrot set", shade.pow(engine.tensor([0.6, 1.2, 2])));
