/** The largest label of an arc. Tables are indexed by label, and real ones stay under a few million. */
export const MAX_LABEL = 2 ** 24 - 1;
