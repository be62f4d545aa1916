// `stridewise/nn` and `stridewise/fft`, against the array libraries and a plain loop.

import { rfft } from "stridewise/fft";
import { conv2d } from "stridewise/nn";
import { arrayPeers } from "../contestants/arrays.js";
import { handWritten } from "../contestants/hand-written.js";
import { allocating } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";

const SIDE = 112;
const CHANNELS = 64;

/** Each library gets the layout that it prefers: channels last for TensorFlow.js, and first for the others. */
function convolution(name, groups, target) {
  return {
    name: `nn/${name}-3x3-${CHANNELS}x${SIDE}x${SIDE}`,
    async measure(context) {
      const engine = await context.engine();
      const random = (shape, seed) => ({
        shape,
        data: randomMatrix(shape[0] * shape[1], shape[2] * shape[3], seed).data,
      });
      const inputs = [random([1, CHANNELS, SIDE, SIDE], 1), random([CHANNELS, CHANNELS / groups, 3, 3], 2)];
      const [x, weight] = inputs.map((input) => engine.tensor(input));
      const host = (view) => ({ shape: view.shape, data: view.toTypedArray() });
      const ours = allocating("stridewise", () => conv2d(x, weight, { padding: "same", groups }));

      const channelsLast = [x.permute([0, 2, 3, 1]), weight.permute(groups > 1 ? [2, 3, 0, 1] : [2, 3, 1, 0])];
      const [tensorflow] = await arrayPeers(context, channelsLast.map(host), {
        tensorflow: (tf, x, weight) => (groups > 1 ? tf.depthwiseConv2d : tf.conv2d)(x, weight, 1, "same"),
      });
      const channelsFirst = (data) =>
        engine
          .tensor(data, { shape: [SIDE * SIDE, CHANNELS] })
          .t()
          .read();
      const rivals = [
        { ...tensorflow, read: async (out) => channelsFirst(await tensorflow.read(out)) },
        ...(await arrayPeers(context, inputs, {
          jax: ({ lax }, x, weight) => lax.convGeneralDilated(x, weight, [1, 1], "SAME", { featureGroupCount: groups }),
        })),
        await handWritten(context, "hand-written loop", "convolution3x3", new Float32Array(x.size), ...inputs),
      ];
      return (await context.race([ours, ...rivals])).speeds(ours, rivals, target);
    },
  };
}

const [ROWS, LENGTH] = [1000, 4096];

export const layers = [
  convolution("conv2d", 1, 1.3),
  convolution("depthwise", CHANNELS),
  {
    name: `fft/rfft-${ROWS}x${LENGTH}`,
    async measure(context) {
      const input = randomMatrix(ROWS, LENGTH, 1);
      const x = (await context.engine()).tensor(input);
      const ours = {
        name: "stridewise",
        run: () => rfft(x),
        release: ({ re, im }) => [re.dispose(), im.dispose()],
        read: ({ re }) => re.read(),
      };
      // TensorFlow.js has no FFT on wasm. The real parts are compared.
      const [numpy, ...others] = await arrayPeers(context, [input], {
        numpy: (np, x) => np.fft.rfft(x),
        jax: ({ numpy }, x) => numpy.fft.rfft(x),
      });
      const bins = new Float32Array(ROWS * (LENGTH + 2));
      const loop = await handWritten(context, "hand-written loop", "realFft", bins, input);
      const realParts = (data) => data.filter((_, i) => i % 2 === 0);
      const rivals = [
        { ...numpy, read: (out) => realParts(out.data) },
        ...others,
        { ...loop, read: async (out) => realParts(await loop.read(out)) },
      ];
      return (await context.race([ours, ...rivals])).speeds(ours, rivals, 1.3);
    },
  },
];
