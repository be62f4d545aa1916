/** Bounds on what a network may be, far above real use. They keep a damaged or hostile file cheap to refuse. */

/** Columns of a node or a component. */
export const MAX_DIMENSION = 2 ** 22;

/** Levels of brackets in one descriptor. Kaldi writes a sum of n terms n levels deep. */
export const MAX_DESCRIPTOR_DEPTH = 500;

/** The nesting depth of each node or constant in a descriptor, summed. This is its size once Append is moved outward. */
export const MAX_DESCRIPTOR_SIZE = 2 ** 18;

/** The size of an offset or a replaced index, in a descriptor or a component. */
export const MAX_OFFSET = 2 ** 20;

/** The period with which a network's structure repeats in time. */
export const MAX_MODULUS = 2 ** 16;

/** Nodes in a network, and likewise components. */
export const MAX_NODES = 100_000;

/** Numbers that one config may ask to have initialised: 2 GiB of them. */
export const MAX_CONFIG_PARAMETERS = 2 ** 29;

/** Pieces that SpecAugment may cut its band of frequencies into. */
export const MAX_MASK_REGIONS = 1000;

/** The number of a phone in a transition model. */
export const MAX_PHONE = 2 ** 22;

/** Parts that a component emits ops for, one by one: factors of a product, frames of attention, cells of a pool. */
export const MAX_UNROLLED_PARTS = 2 ** 12;

/** Output positions of a convolution, times the offsets of its filter. */
export const MAX_CONVOLUTION_TAPS = 2 ** 18;
