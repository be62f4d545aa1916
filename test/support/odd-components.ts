/** Settings that recipes seldom use. Each line starts with the type, less "Component". */

const image = "input-x-dim=5 input-y-dim=7 input-z-dim=2";
const filters = "num-filters-in=2 num-filters-out=3 bias-stddev=1";

export const ODD_COMPONENTS = [
  "Dropout dim=5 dropout-proportion=0.3 dropout-per-frame=true test-mode=true",
  "GeneralDropout dim=6 block-dim=2 time-period=3 continuous=true test-mode=true",
  "GeneralDropout dim=8 specaugment-max-proportion=0.5 specaugment-max-regions=3",
  "SpecAugmentTimeMask dim=3 zeroed-proportion=0.4 time-mask-max-frames=3",
  "DropoutMask output-dim=3 dropout-proportion=0.25",
  "DropoutMask output-dim=4 dropout-proportion=0.25 continuous=true",
  "Constant output-dim=4 output-mean=1 output-stddev=2 max-change=0.5",
  "ConstantFunction input-dim=3 output-dim=3 output-stddev=1 use-natural-gradient=false",
  "ConstantFunction input-dim=2 output-dim=5 output-mean=-2 is-updatable=false",
  "Permute column-map=0",
  "Permute column-map=3,2,1,0",
  "Permute column-map=2,0,4,1,3",
  "SumGroup sizes=1,4,2,1",
  "SumGroup sizes=1,1,1",
  "SumGroup input-dim=12 output-dim=3",
  "SumBlock input-dim=12 output-dim=4 scale=-0.5",
  "SumBlock input-dim=3 output-dim=3 scale=2",
  "ElementwiseProduct input-dim=2 output-dim=1",
  "ElementwiseProduct input-dim=15 output-dim=3",
  "Distribute input-dim=6 output-dim=2",
  "Distribute input-dim=3 output-dim=3",
  "ClipGradient dim=4 clipping-threshold=100 norm-based-clipping=true self-repair-target=0.5",
  "BackpropTruncation dim=4 scale=0.8 clipping-threshold=0 zeroing-threshold=0 zeroing-interval=2",
  "Composite num-components=1 max-rows-process=2 component1='type=TanhComponent dim=4'",
  "Composite num-components=4 component1='type=SigmoidComponent dim=3' " +
    "component2='type=AffineComponent input-dim=3 output-dim=6' " +
    "component3='type=OutputGruNonlinearityComponent cell-dim=2' " +
    "component4='type=SumGroupComponent sizes=2,1,1'",
  "StatisticsExtraction input-dim=3",
  "StatisticsExtraction input-dim=2 input-period=2 output-period=6 include-variance=false",
  "StatisticsExtraction input-dim=2 output-period=4",
  `Convolution ${image} filt-x-dim=3 filt-y-dim=3 filt-x-step=2 filt-y-step=4 num-filters=3`,
  `Convolution ${image} filt-x-dim=2 filt-y-dim=7 filt-x-step=1 filt-y-step=1 num-filters=9`,
  `Convolution ${image} filt-x-dim=1 filt-y-dim=1 filt-x-step=1 filt-y-step=1 num-filters=2 input-vectorization-order=yzx`,
  `Convolution ${image} filt-x-dim=5 filt-y-dim=4 filt-x-step=3 filt-y-step=1 num-filters=1 input-vectorization-order=yzx`,
  `Maxpooling ${image} pool-x-size=3 pool-y-size=3 pool-z-size=2 pool-x-step=1 pool-y-step=2 pool-z-step=1`,
  `Maxpooling ${image} pool-x-size=1 pool-y-size=1 pool-z-size=1 pool-x-step=1 pool-y-step=1 pool-z-step=1`,
  `TimeHeightConvolution ${filters} height-in=5 height-out=5 time-offsets=-1,0,1 height-offsets=-1,0,1`,
  `TimeHeightConvolution ${filters} height-in=9 height-out=3 height-subsample-out=3 time-offsets=-3,0,2 ` +
    "height-offsets=-2,0,1,4 required-time-offsets=0",
  `TimeHeightConvolution ${filters} height-in=4 height-out=5 offsets=2,-1;-1,0;2,0;0,3;-1,1 required-time-offsets=2`,
  "TimeHeightConvolution num-filters-in=3 num-filters-out=3 height-in=1 height-out=1 offsets=-2,0;0,0 init-unit=true",
  "RestrictedAttention key-dim=1 value-dim=1 num-left-inputs=0 num-right-inputs=1 output-context=false",
  "RestrictedAttention num-heads=3 key-dim=2 value-dim=3 num-left-inputs=2 num-right-inputs=1 key-scale=0.9",
  "RestrictedAttention num-heads=2 key-dim=3 value-dim=2 num-left-inputs=3 num-right-inputs=2 time-stride=2 " +
    "num-left-inputs-required=1 num-right-inputs-required=0",
  "LstmNonlinearity cell-dim=1",
  "LstmNonlinearity cell-dim=5 use-dropout=true param-stddev=0.5 self-repair-scale=0",
  "GruNonlinearity cell-dim=3",
  "GruNonlinearity cell-dim=5 recurrent-dim=2 rank-in=1 alpha=2",
  "OutputGruNonlinearity cell-dim=5 param-mean=0.5 rank=2",
];
