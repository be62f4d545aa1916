import type { PackOp } from "../../../ops/op.js";
import type { CommandWriter } from "../commands.js";
import { Kernel } from "../protocol.js";

export function encodePack({ out, source }: PackOp, commands: CommandWriter): void {
  const [panels, k, width] = out.shape;
  commands.begin(out.dtype === "float64" ? Kernel.Pack64 : Kernel.Pack32, panels, k * width);
  commands.address(out).matrix(source).int(k).int(source.shape[1]);
}
