import * as nn from "../../src/entries/nn.js";
import { replay } from "./replay.js";

function transformer(w, tokens, targets) {
  let x = nn.embedding(tokens, w.tokens).add(w.positions);
  const qkv = nn.linear(nn.layerNorm(x, { weight: w.gain, bias: w.shift }), w.qkv).reshape([2, 5, 3, 2, 4]);
  const seen = nn.attention(...qkv.permute([2, 0, 3, 1, 4]).unstack(), { causal: true });
  x = x.add(nn.linear(seen.transpose(1, 2).contiguous().reshape(x.shape), w.mix));
  x = x.add(nn.linear(nn.gelu(nn.linear(nn.rmsNorm(x, { eps: 1e-5 }), w.up, { bias: w.bias })), w.down));
  return nn.crossEntropy(nn.linear(x, w.tokens).transpose(1, 2), targets);
}

function cnn(w, images, targets) {
  let x = nn.maxPool2d(nn.conv2d(images, w.first, { bias: w.bias, padding: 1 }).relu(), 2);
  x = nn.batchNorm(nn.conv2d(x, w.second, { padding: 1 }), { weight: w.gain, bias: w.shift, training: true });
  x = nn.conv2d(nn.silu(x), w.depthwise, { groups: 4 });
  return nn.crossEntropy(nn.linear(nn.adaptiveAvgPool2d(x, 1).reshape([2, 4]), w.dense), targets);
}

const differentiated = (loss) =>
  function (...args) {
    return this.valueAndGrad(loss)(...args);
  };

replay("gradients", { transformer: differentiated(transformer), cnn: differentiated(cnn) });
