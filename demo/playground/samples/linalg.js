import { createEngine } from "stridewise";
import { solve, svd } from "stridewise/linalg";

const engine = await createEngine();

const a = engine.tensor([4, 2, 2, 10], { shape: [2, 2] });
show("x, where a·x = [8, 22]", solve(a, engine.tensor([8, 22])));

// A picture is a matrix, and a few singular values hold most of it.
const x = engine.linspace(-1, 1, 160);
const y = x.unsqueeze(1);
const petals = y.atan2(x).mul(5).cos().mul(0.25).add(0.65);
const flower = petals.sub(y.hypot(x)).mul(30).sigmoid();

const { u, s, vt } = svd(flower);
image("The picture", flower);
for (const rank of [2, 5, 12]) {
  const scaled = u.narrow(1, 0, rank).mul(s.narrow(0, 0, rank));
  image(`Rank ${rank}`, scaled.matmul(vt.narrow(0, 0, rank)));
}
plot("Singular values", { s: s.narrow(0, 0, 30) });
