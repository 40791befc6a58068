import type { Shape, ShapeState } from "./store";

/** Paints one shape in slide coordinates. `pixel` is the size of one CSS pixel in them. */
export type ShapePainter = (context: CanvasRenderingContext2D, pixel: number, shape: Shape) => void;

/** Kinds that are drawn with text or ticks bring their own painter. Marks and ROIs need none. */
export const painters = new Map<ShapeState["kind"], ShapePainter>();
