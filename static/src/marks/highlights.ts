// How the selection looks.
import { outline, partsOf, pathOf, roughPathOf } from "../viewer/paths";
import type { Shape } from "./store";

/** With more selected shapes than this in view, dashes would slow panning down. */
export const CROWD = 100;

/** White dashes on black, which no label's colour can be taken for. */
export function paintDashes(context: CanvasRenderingContext2D, pixel: number, path: Path2D): void {
  outline(context, path, "#000", 2 * pixel);
  Object.assign(context, { strokeStyle: "#fff", lineCap: "butt" });
  context.setLineDash([6 * pixel, 4 * pixel]);
  context.stroke(path);
  context.setLineDash([]);
}

/** A shape's lines, or rings round its points. */
export function borderOf({ geometry }: Shape, pixel: number): Path2D {
  if (!geometry.type.endsWith("Point")) return pathOf(geometry);
  const rings = new Path2D();
  for (const [x = 0, y = 0] of partsOf(geometry).flat()) {
    rings.moveTo(x + 9 * pixel, y);
    rings.arc(x, y, 9 * pixel, 0, 2 * Math.PI);
  }
  return rings;
}

export function paintCrowd(context: CanvasRenderingContext2D, pixel: number, shapes: Shape[]): void {
  Object.assign(context, { strokeStyle: "#000", lineWidth: (0.99 * pixel) / devicePixelRatio });
  for (const shape of shapes) {
    const isPoint = shape.geometry.type.endsWith("Point");
    context.stroke(isPoint ? borderOf(shape, pixel) : roughPathOf(shape.geometry, 2 * pixel));
  }
}
