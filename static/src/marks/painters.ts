import { Signal } from "../lib/signal";
import type { Painter } from "../viewer/stage";
import type { Shape, ShapeState } from "./store";

/** Paints one shape in slide coordinates. `pixel` is the size of one CSS pixel in them. */
export type ShapePainter = (context: CanvasRenderingContext2D, pixel: number, shape: Shape) => void;

/** Kinds that are drawn with text or ticks bring their own painter. Marks and ROIs need none. */
export const painters = new Map<ShapeState["kind"], ShapePainter>();

/** What is no shape, but is painted with them so that no caption covers another. */
export const companions = { painters: [] as Painter[], changed: new Signal() };
