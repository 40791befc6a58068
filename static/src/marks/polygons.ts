import {
  Clipper,
  ClipType,
  EndType,
  FillRule,
  JoinType,
  type Path64,
  type Paths64,
  type PolyPath64,
  PolyTree64,
} from "clipper2-ts";
import type { Geometry, MultiPolygon, Polygon, Position } from "geojson";
import { partsOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { thinned, toPoint, toPosition } from "./vertices";

export type Area = Polygon | MultiPolygon;

// Clipper is exact because it works on integers. Ours are hundredths of a pixel.
const UNITS = 100;
/** Half the width of a cut, in pixels: the least that rounding cannot close. */
const KERF = 0.03;

export const isArea = (geometry: Geometry): geometry is Area => geometry.type.endsWith("Polygon");

const toPath = (points: Point[]): Path64 =>
  points.map(({ x, y }) => ({ x: Math.round(x * UNITS), y: Math.round(y * UNITS) }));

export const piecesOf = (area: Area): Polygon[] =>
  area.type === "Polygon"
    ? [area]
    : area.coordinates.map((coordinates) => ({ type: "Polygon", coordinates }));

export function fromPieces(pieces: Polygon[]): Area | null {
  if (pieces.length < 2) return pieces[0] ?? null;
  return { type: "MultiPolygon", coordinates: pieces.map(({ coordinates }) => coordinates) };
}

/** Outlines wind one way and holes the other, whichever way the source had them. */
const toPaths = (area: Area): Paths64 =>
  piecesOf(area).flatMap(({ coordinates }) =>
    coordinates.map((ring, index) => {
      const path = toPath(ring.map(toPoint));
      return Clipper.isPositive(path) === (index === 0) ? path : path.reverse();
    }),
  );

function toRing(node: PolyPath64): Position[] {
  const ring = (node.poly ?? []).map(({ x, y }) => [x / UNITS, y / UNITS]);
  return [...ring, ring[0] ?? []];
}

const childrenOf = (node: PolyPath64) => Array.from({ length: node.count }, (_, index) => node.child(index));

/** An outline's children are its holes, and theirs are islands. */
const toPieces = (parent: PolyPath64): Polygon[] =>
  childrenOf(parent).flatMap((outline) => {
    const holes = childrenOf(outline);
    return [{ type: "Polygon", coordinates: [outline, ...holes].map(toRing) }, ...holes.flatMap(toPieces)];
  });

function combine(how: ClipType, subject: Paths64, clip: Paths64 | null = null): Area | null {
  const tree = new PolyTree64();
  Clipper.booleanOpWithPolyTree(how, subject, clip, tree, FillRule.NonZero);
  return fromPieces(toPieces(tree));
}

function widen(lines: Point[][], radius: number): Paths64 {
  const size = radius * UNITS;
  return Clipper.inflatePaths(lines.map(toPath), size, JoinType.Round, EndType.Round, 2, size / 60);
}

/** The area that a round brush covers along a path. */
export function stroke(points: Point[], radius: number): Area | null {
  // Clipper's simplifiers measure to endless lines, so on the path itself they would lose where it doubles back.
  const covered = widen([thinned(points, radius / 5)], radius);
  return combine(ClipType.Union, Clipper.simplifyPaths(covered, (radius * UNITS) / 100));
}

/** All that an outline goes round. Where it crosses itself, every lobe is kept. */
export const enclosed = (outline: Point[]) => combine(ClipType.Union, [toPath(outline)]);

export const unite = (areas: Area[]) => combine(ClipType.Union, areas.flatMap(toPaths));

export const subtract = (from: Area, ...cuts: Area[]) =>
  combine(ClipType.Difference, toPaths(from), cuts.flatMap(toPaths));

export const overlaps = (a: Area, b: Area) => combine(ClipType.Intersection, toPaths(a), toPaths(b)) !== null;

/** Whether an area reaches any point, line or outline of a geometry. */
export function reachesLines(area: Area, geometry: Geometry): boolean {
  const lines = partsOf(geometry).map((part) => part.map(toPoint));
  return combine(ClipType.Intersection, toPaths(area), widen(lines, KERF)) !== null;
}

/** In square pixels. */
export const areaOf = (area: Area) => Clipper.areaPaths(toPaths(area)) / UNITS ** 2;

/** The pieces that a line cuts an area into, or none if it goes right across no part. Uncut parts stay with the first. */
export function cut(area: Area, line: Point[]): Area[] {
  const blade = widen([line], KERF);
  const kept: Polygon[] = [];
  const severed: Polygon[] = [];
  for (const part of piecesOf(area)) {
    const rest = combine(ClipType.Difference, toPaths(part), blade);
    const pieces = rest ? piecesOf(rest).filter((piece) => areaOf(piece) >= 1) : [];
    const [largest, ...others] = pieces.sort((a, b) => areaOf(b) - areaOf(a));
    kept.push(largest && others.length ? largest : part);
    severed.push(...others);
  }
  return severed.length ? [fromPieces(kept) as Area, ...severed] : [];
}

export function polygon(corners: Point[]): Polygon {
  return { type: "Polygon", coordinates: [[...corners, ...corners.slice(0, 1)].map(toPosition)] };
}
