import type { Geometry, Position } from "geojson";

export const ROI_COLOUR = "#00e676";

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

const paths = new WeakMap<Geometry, Path2D>();

/** Points become lines of no length, which round caps turn into dots. */
export function pathOf(geometry: Geometry): Path2D {
  let path = paths.get(geometry);
  if (!path) {
    path = new Path2D();
    for (const part of partsOf(geometry)) {
      const [x = 0, y = 0] = part[0] ?? [];
      path.moveTo(x, y);
      if (part.length === 1) path.lineTo(x + 0.01, y);
      for (const [x = 0, y = 0] of part.slice(1)) path.lineTo(x, y);
    }
    paths.set(geometry, path);
  }
  return path;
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
