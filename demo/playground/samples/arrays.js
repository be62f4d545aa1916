import { createEngine } from "stridewise";

const engine = await createEngine();
const a = engine.arange(12).reshape([3, 4]);

// A view copies nothing, so this writes into a.
a.diagonal().fill(-1);
show("a", a);
show("a times its transpose", a.matmul(a.t()));
show("The best two of each row", a.topk(2).values);

// Broadcasting: a column and a row make a grid.
const x = engine.linspace(-12, 12, 240);
const radius = x.unsqueeze(1).hypot(x);
const ripple = radius.sin().div(radius);

plot("Two rows", { middle: ripple.select(0, 120), edge: ripple.select(0, 40) }, x);
image("sin(r) / r", ripple);
