/** The arrays of src/speech/fst/fst.ts, which the host has checked and copied in. */

@unmanaged
export class FstArc {
  input: i32;
  output: i32;
  weight: f32;
  next: i32;
}

const FST_ARC_BYTES: u32 = 16;

@unmanaged
export class Fst {
  start: i32;
  states: i32;
  finals: usize;
  firstArcs: usize;
  arcs: usize;

  @inline
  final(state: i32): f32 {
    return load<f32>(this.finals + (<usize>state << 2));
  }

  @inline
  firstArc(state: i32): u32 {
    return load<u32>(this.firstArcs + (<usize>state << 2));
  }

  @inline
  arc(index: u32): FstArc {
    return changetype<FstArc>(this.arcs + index * FST_ARC_BYTES);
  }
}
