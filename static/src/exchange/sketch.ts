import type { Geometry } from "geojson";
import { partsOf } from "../viewer/paths";

const SIDE = 1000;

export interface Sketched {
  group: string;
  geometry: Geometry;
}

/** Draws outlines on a canvas that lies over the thumbnail of the slide's `bounds`. */
export function sketch(
  canvas: HTMLCanvasElement,
  [left = 0, top = 0, width = 1, height = 1]: number[],
  shapes: Sketched[],
  colourOf: (group: string) => string,
): void {
  const scale = SIDE / Math.max(width, height);
  canvas.parentElement?.style.setProperty("--shape", String(width / height));
  [canvas.width, canvas.height] = [width * scale, height * scale];
  const context = canvas.getContext("2d");
  if (!context) return;
  context.lineCap = context.lineJoin = "round";
  for (const { group, geometry } of shapes) {
    const isPoint = geometry.type.endsWith("Point");
    const lines = partsOf(geometry);
    const path = new Path2D();
    for (const line of isPoint ? lines.flat().map((point) => [point, point]) : lines) {
      line.forEach(([x = 0, y = 0], index) => {
        // The nudge gives a point a length, without which it is not stroked.
        path[index ? "lineTo" : "moveTo"]((x - left) * scale + (index ? 0.01 : 0), (y - top) * scale);
      });
    }
    context.fillStyle = context.strokeStyle = colourOf(group);
    context.globalAlpha = 0.35;
    if (geometry.type.endsWith("Polygon")) context.fill(path, "evenodd");
    context.globalAlpha = 1;
    context.lineWidth = isPoint ? 10 : 3;
    context.stroke(path);
  }
}
