import type { Geometry, LineString, Position } from "geojson";
import type { BBox } from "rbush";
import { boundsOf, partsOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { grown, overlap } from "../viewer/still-layer";

export const toPoint = ([x = 0, y = 0]: Position): Point => ({ x, y });
export const toPosition = ({ x, y }: Point): Position => [x, y];
export const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
export const midpoint = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
export const endsOf = (points: Point[]) => [points[0], points.at(-1)] as [Point, Point];
export const line = (points: Point[]): LineString => ({
  type: "LineString",
  coordinates: points.map(toPosition),
});

/** The indices of the first point, the last, and those between that are a step from the one before. */
export function spacedOut(points: Point[], step: number): number[] {
  const kept: number[] = [];
  let last: Point | undefined;
  points.forEach((point, index) => {
    if (last && index < points.length - 1 && distance(last, point) < step) return;
    kept.push(index);
    last = point;
  });
  return kept;
}

export const thinned = (points: Point[], step: number) =>
  spacedOut(points, step).map((index) => points[index] as Point);

/**
 * A geometry with each of its parts changed, numbered as `partsOf` lists them.
 * A part that becomes null goes, and an outline takes its holes with it.
 */
export function withParts(
  geometry: Geometry,
  change: (part: Position[], index: number) => Position[] | null,
): Geometry | null {
  let index = 0;
  const each = (parts: Position[][]) => parts.map((part) => change(part, index++));
  const left = (parts: (Position[] | null)[]) => parts.filter((part) => part !== null);
  const piece = (rings: Position[][]) => {
    const changed = each(rings);
    return changed[0] ? left(changed) : [];
  };
  const parts = () => left(each(partsOf(geometry)));
  const coordinates = {
    Point: () => parts()[0]?.[0] ?? [],
    MultiPoint: () => parts().flat(),
    LineString: () => parts()[0] ?? [],
    MultiLineString: parts,
    Polygon: () => piece(partsOf(geometry)),
    MultiPolygon: () =>
      geometry.type === "MultiPolygon" ? geometry.coordinates.map(piece).filter(({ length }) => length) : [],
    GeometryCollection: () => [],
  }[geometry.type]();
  return coordinates.length ? ({ type: geometry.type, coordinates } as Geometry) : null;
}

export function shifted(geometry: Geometry, from: Point, to: Point): Geometry {
  const shift = ([x = 0, y = 0]: Position) => [x + to.x - from.x, y + to.y - from.y];
  return withParts(geometry, (part) => part.map(shift)) as Geometry;
}

const boxes = new WeakMap<Geometry, BBox>();

function knownBounds(geometry: Geometry): BBox {
  if (!boxes.has(geometry)) boxes.set(geometry, boundsOf(geometry));
  return boxes.get(geometry) as BBox;
}

/** The quick test that comes before any exact one. */
export const mayMeet = (one: Geometry, other: Geometry, margin = 0): boolean =>
  overlap(knownBounds(one), grown(knownBounds(other), margin));
