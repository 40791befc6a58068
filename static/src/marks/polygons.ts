import {
  Clipper,
  ClipType,
  EndType,
  FillRule,
  JoinType,
  type Paths64,
  type PolyPath64,
  PolyTree64,
} from "clipper2-ts";
import type { Geometry, MultiPolygon, Polygon, Position } from "geojson";
import { partsOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";

// Clipper is exact because it works on integers. Ours are hundredths of a pixel.
const UNITS = 100;

export const isArea = (geometry: Geometry): geometry is Polygon | MultiPolygon =>
  geometry.type.endsWith("Polygon");

const toPaths = (geometry: Geometry): Paths64 =>
  partsOf(geometry).map((ring) =>
    ring.map(([x = 0, y = 0]) => ({ x: Math.round(x * UNITS), y: Math.round(y * UNITS) })),
  );

function toRing(node: PolyPath64): Position[] {
  const ring = (node.poly ?? []).map(({ x, y }) => [x / UNITS, y / UNITS]);
  return [...ring, ring[0] ?? []];
}

const childrenOf = (node: PolyPath64) => Array.from({ length: node.count }, (_, index) => node.child(index));

/** An outline's children are its holes, and theirs are islands. */
const toPolygons = (parent: PolyPath64): Position[][][] =>
  childrenOf(parent).flatMap((outline) => {
    const holes = childrenOf(outline);
    return [[outline, ...holes].map(toRing), ...holes.flatMap(toPolygons)];
  });

function combine(how: ClipType, subject: Paths64, clip: Paths64 | null): MultiPolygon | null {
  const tree = new PolyTree64();
  Clipper.booleanOpWithPolyTree(how, subject, clip, tree, FillRule.EvenOdd);
  return tree.count ? { type: "MultiPolygon", coordinates: toPolygons(tree) } : null;
}

/** The area that a round brush covers along a path. */
export function stroke(points: Point[], radius: number): MultiPolygon | null {
  const size = radius * UNITS;
  const [path = []] = toPaths({ type: "LineString", coordinates: points.map(({ x, y }) => [x, y]) });
  const spine = Clipper.ramerDouglasPeucker(Clipper.stripDuplicates(path, false), size / 30);
  return combine(
    ClipType.Union,
    Clipper.inflatePaths([spine], size, JoinType.Round, EndType.Round, 2, size / 60),
    null,
  );
}

export const subtract = (from: Geometry, cut: Geometry) =>
  combine(ClipType.Difference, toPaths(from), toPaths(cut));

export const overlaps = (a: Geometry, b: Geometry) =>
  combine(ClipType.Intersection, toPaths(a), toPaths(b)) !== null;

export function polygon(corners: Point[]): Polygon {
  return { type: "Polygon", coordinates: [[...corners, ...corners.slice(0, 1)].map(({ x, y }) => [x, y])] };
}
