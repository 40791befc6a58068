import type { ShapeState } from "./store";

const SEPARATOR = "; ";

/** The model that a shape began from. Empty for one that was drawn by hand. */
export const originOf = ({ details }: ShapeState): string =>
  typeof details?.origin === "string" ? details.origin : "";

/** Every model that had a part in these shapes, each named once. */
export const originsOf = (shapes: ShapeState[]): string =>
  [...new Set(shapes.flatMap((shape) => originOf(shape).split(SEPARATOR)))].filter(Boolean).join(SEPARATOR);
