/** Networks to start from, by name. */
export const EXAMPLES: ReadonlyMap<string, string> = new Map([
  [
    "A factorised TDNN with bypasses",
    `input-node name=input dim=40

component name=lift type=AffineComponent input-dim=120 output-dim=96
component-node name=lift component=lift input=Append(Offset(input, -1), input, Offset(input, 1))

component name=relu type=RectifiedLinearComponent dim=96
component-node name=layer0 component=relu input=lift

component name=down1 type=LinearComponent input-dim=192 output-dim=32
component-node name=down1 component=down1 input=Append(Offset(layer0, -1), layer0)

component name=up1 type=AffineComponent input-dim=64 output-dim=96
component-node name=up1 component=up1 input=Append(down1, Offset(down1, 1))

component-node name=relu1 component=relu input=up1

component name=sum type=NoOpComponent dim=96
component-node name=layer1 component=sum input=Sum(Scale(0.66, layer0), relu1)

component name=down2 type=LinearComponent input-dim=192 output-dim=32
component-node name=down2 component=down2 input=Append(Offset(layer1, -1), layer1)

component name=up2 type=AffineComponent input-dim=64 output-dim=96
component-node name=up2 component=up2 input=Append(down2, Offset(down2, 1))

component-node name=relu2 component=relu input=up2

component-node name=layer2 component=sum input=Sum(Scale(0.66, layer1), relu2)

component name=final type=AffineComponent input-dim=96 output-dim=200
component-node name=final component=final input=layer2

output-node name=output input=final
`,
  ],
  [
    "One layer",
    `input-node name=input dim=4

component name=affine type=AffineComponent input-dim=8 output-dim=4
component-node name=affine component=affine input=Append(Offset(input, -1), Offset(input, 1))

component name=relu type=RectifiedLinearComponent dim=4
component-node name=relu component=relu input=affine

output-node name=output input=Sum(Scale(0.5, input), relu)
`,
  ],
  [
    "An LSTM",
    `input-node name=input dim=40

component name=gates type=AffineComponent input-dim=104 output-dim=256
component-node name=gates component=gates input=Append(input, IfDefined(Offset(m, -1)))

component name=cell type=LstmNonlinearityComponent cell-dim=64
component-node name=cell component=cell input=Append(gates, IfDefined(Offset(c, -1)))

dim-range-node name=c input-node=cell dim-offset=0 dim=64

dim-range-node name=m input-node=cell dim-offset=64 dim=64

component name=final type=AffineComponent input-dim=64 output-dim=10
component-node name=final component=final input=m

output-node name=output input=final
`,
  ],
]);
