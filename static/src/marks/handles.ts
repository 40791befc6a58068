import type { Geometry } from "geojson";
import { partsOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { frameOf, GRIPS, outlineOf, placeIn, resized } from "./frames";
import { isArea } from "./polygons";
import { distance, midpoint, spacedOut, toPoint, toPosition, withParts } from "./vertices";

export interface Handle {
  at: Point;
  /** A middle lies between two vertices, and dragging it makes a new one. */
  role: "vertex" | "middle" | "grip";
  draggedTo(point: Point): Geometry;
  /** The geometry without this vertex, or null if too little would be left. */
  removed?(): Geometry | null;
}

// In CSS pixels.
const VERTEX_SPACING = 14;
const SHORTEST_WITH_MIDDLE = 36;

/**
 * What a geometry can be reshaped by, at a zoom where a CSS pixel is `pixel` wide. A brushed outline has
 * more vertices than can be told apart, so each handle stands for those up to its neighbours.
 */
export function handlesOf(geometry: Geometry, pixel: number, canGrow = true): Handle[] {
  const frame = frameOf(geometry);
  if (frame) {
    return GRIPS.map((grip) => ({
      at: placeIn(frame, grip),
      role: "grip",
      draggedTo: (point) => outlineOf(resized(frame, grip, point)),
    }));
  }
  const isRing = isArea(geometry);
  const fewest = isRing ? 4 : geometry.type.endsWith("Point") ? 1 : 2;
  return partsOf(geometry).flatMap((part, partIndex) => {
    const points = part.map(toPoint);
    const shown = spacedOut(points, VERTEX_SPACING * pixel);
    // A ring this small on the screen would collapse if its hidden vertices went.
    if (shown.length < fewest) return [];

    /** Replaces the vertices strictly between two indices. In a ring, `after` beyond `before` wraps round. */
    const replacing = (after: number, before: number, ...added: Point[]) => {
      const fresh = added.map(toPosition);
      const wraps = after >= before;
      const changed = wraps
        ? [...fresh, ...part.slice(before, after + 1)]
        : [...part.slice(0, after + 1), ...fresh, ...part.slice(before)];
      if (wraps) changed.push(changed[0] ?? []);
      const kept = changed.length < fewest ? null : changed;
      return withParts(geometry, (other, index) => (index === partIndex ? kept : other));
    };

    return shown.flatMap((index, place): Handle[] => {
      const next = shown[place + 1];
      if (isRing && next === undefined) return [];
      const previous = shown[place - 1] ?? (isRing ? (shown.at(-2) as number) : -1);
      const at = points[index] as Point;
      const vertex: Handle = {
        at,
        role: "vertex",
        draggedTo: (point) => replacing(previous, next ?? part.length, point) as Geometry,
        removed: () => replacing(previous, next ?? part.length),
      };
      const following = points[next ?? index] as Point;
      if (!canGrow || !next || distance(at, following) < SHORTEST_WITH_MIDDLE * pixel) return [vertex];
      const draggedTo = (point: Point) => replacing(index, next, point) as Geometry;
      return [vertex, { at: midpoint(at, following), role: "middle", draggedTo }];
    });
  });
}
