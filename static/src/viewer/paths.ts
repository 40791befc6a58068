import type { Geometry, Position } from "geojson";
import type { BBox } from "rbush";

export const ROI_COLOUR = "#ffff00";
export const PATH_COLOUR = "#ffb300";

/** A geometry's lines and rings, as lists of positions. Points are lists of one. */
export function partsOf(geometry: Geometry): Position[][] {
  switch (geometry.type) {
    case "Point":
      return [[geometry.coordinates]];
    case "MultiPoint":
      return geometry.coordinates.map((point) => [point]);
    case "LineString":
      return [geometry.coordinates];
    case "MultiLineString":
    case "Polygon":
      return geometry.coordinates;
    case "MultiPolygon":
      return geometry.coordinates.flat();
    default:
      return geometry.geometries.flatMap(partsOf);
  }
}

export function boundsOf(geometry: Geometry): BBox {
  let [minX, minY, maxX, maxY] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const part of partsOf(geometry)) {
    for (const position of part as [number, number][]) {
      minX = Math.min(minX, position[0]);
      maxX = Math.max(maxX, position[0]);
      minY = Math.min(minY, position[1]);
      maxY = Math.max(maxY, position[1]);
    }
  }
  return { minX, minY, maxX, maxY };
}

const exactPaths = new WeakMap<Geometry, Path2D>();
const roughPaths = new WeakMap<Geometry, { step: number; path: Path2D }>();

/** Points become lines of no length, which round caps turn into dots. */
export function pathOf(geometry: Geometry): Path2D {
  const path = exactPaths.get(geometry) ?? trace(geometry, 0);
  exactPaths.set(geometry, path);
  return path;
}

/** Leaves out corners that are less than `pixel` from the one before. */
export function roughPathOf(geometry: Geometry, pixel: number): Path2D {
  const step = 2 ** Math.floor(Math.log2(pixel));
  let known = roughPaths.get(geometry);
  if (known?.step !== step) {
    known = { step, path: trace(geometry, step) };
    roughPaths.set(geometry, known);
  }
  return known.path;
}

function trace(geometry: Geometry, step: number): Path2D {
  const path = new Path2D();
  for (const part of partsOf(geometry)) {
    let [x = 0, y = 0] = part[0] ?? [];
    path.moveTo(x, y);
    if (part.length === 1) path.lineTo(x + 0.01, y);
    for (let at = 1; at < part.length; at++) {
      const next = part[at] as [number, number];
      if (at < part.length - 1 && (next[0] - x) ** 2 + (next[1] - y) ** 2 < step ** 2) continue;
      x = next[0];
      y = next[1];
      path.lineTo(x, y);
    }
  }
  return path;
}

/** What a reader's window covered of the slide. */
export function windowOf(view: Record<"x" | "y" | "width" | "height" | "rotation", number>): Path2D {
  const [box, turned] = [new Path2D(), new Path2D()];
  box.rect(-view.width / 2, -view.height / 2, view.width, view.height);
  turned.addPath(box, new DOMMatrix().translate(view.x, view.y).rotate(-view.rotation));
  return turned;
}

/** A coloured line on a dark one, which shows on glass and on any stain. */
export function outline(
  context: CanvasRenderingContext2D,
  path: Path2D,
  colour: string,
  width: number,
): void {
  context.lineJoin = context.lineCap = "round";
  context.strokeStyle = "#0009";
  context.lineWidth = width * 1.7;
  context.stroke(path);
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke(path);
}
