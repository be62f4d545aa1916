/** The part of the plane that is drawn, centred on the origin, and the grid on which the classifier is sampled. */
export const PLANE = { width: 4, height: 2.8, columns: 100, rows: 70 };
