import type { Geometry, Polygon } from "geojson";
import type { Point } from "../viewer/stage";
import { polygon } from "./polygons";
import { distance, midpoint, toPoint } from "./vertices";

export type Form = "rectangle" | "ellipse";

/** A rectangle or ellipse at any angle: its centre, and the vectors from there to two neighbouring sides. */
export interface Frame {
  form: Form;
  centre: Point;
  across: Point;
  down: Point;
}

/** A place in a frame, from -1 to 1 along each of its axes. */
export type Spot = readonly [number, number];

// With 96 sides, an ellipse's area is short by less than a thousandth.
const SIDES = 96;
const OUTLINES: Record<Form, Spot[]> = {
  rectangle: [
    [-1, -1],
    [1, -1],
    [1, 1],
    [-1, 1],
  ],
  ellipse: Array.from({ length: SIDES }, (_, index) => {
    const angle = (2 * Math.PI * index) / SIDES;
    return [Math.cos(angle), Math.sin(angle)];
  }),
};
/** In pixels: the slack for coordinates that a file has rounded. */
const TOLERANCE = 0.05;

export const GRIPS: Spot[] = [-1, 0, 1]
  .flatMap((a) => [-1, 0, 1].map((b): Spot => [a, b]))
  .filter(([a, b]) => a || b);

export const placeIn = ({ centre, across, down }: Frame, [a, b]: Spot): Point => ({
  x: centre.x + a * across.x + b * down.x,
  y: centre.y + a * across.y + b * down.y,
});

export const outlineOf = (frame: Frame): Polygon =>
  polygon(OUTLINES[frame.form].map((spot) => placeIn(frame, spot)));

const dot = (a: Point, b: Point) => a.x * b.x + a.y * b.y;
const between = (from: Point, to: Point): Point => ({ x: to.x - from.x, y: to.y - from.y });
const times = ({ x, y }: Point, factor: number): Point => ({ x: x * factor, y: y * factor });

/** Shapes are stored as plain polygons, so their form is read from their vertices. Imported rectangles have one too. */
export function frameOf(geometry: Geometry): Frame | null {
  if (geometry.type !== "Polygon" || geometry.coordinates.length > 1) return null;
  const ring = geometry.coordinates[0] ?? [];
  const count = ring.length - 1;
  if (count !== 4 && count !== SIDES) return null;
  const quarter = (index: number) => toPoint(ring[(index * count) / 4] ?? []);
  const centre = midpoint(quarter(0), quarter(2));
  const form = count === 4 ? "rectangle" : "ellipse";
  const side = (index: number) =>
    between(centre, count === 4 ? midpoint(quarter(index + 1), quarter(index + 2)) : quarter(index));
  const frame: Frame = { form, centre, across: side(0), down: side(1) };
  const longest = Math.sqrt(Math.max(dot(frame.across, frame.across), dot(frame.down, frame.down)));
  const isSquared = Math.abs(dot(frame.across, frame.down)) < TOLERANCE * longest;
  const fits = (spot: Spot, index: number) =>
    distance(placeIn(frame, spot), toPoint(ring[index] ?? [])) < TOLERANCE;
  return isSquared && OUTLINES[form].every(fits) ? frame : null;
}

/** The frame with one grip pulled to a point, and the opposite side left where it was. */
export function resized(frame: Frame, [a, b]: Spot, to: Point): Frame {
  const pull = between(placeIn(frame, [a, b]), to);
  const growth = (axis: Point, sign: number) => (sign * dot(pull, axis)) / dot(axis, axis) / 2;
  const [wider, taller] = [growth(frame.across, a), growth(frame.down, b)];
  return {
    form: frame.form,
    centre: placeIn(frame, [a * wider, b * taller]),
    across: times(frame.across, 1 + wider),
    down: times(frame.down, 1 + taller),
  };
}

/** The frame between two opposite corners whose first axis runs along the unit vector `right`. */
export function spanned(form: Form, from: Point, to: Point, right: Point, isEqual = false): Frame {
  const below = { x: -right.y, y: right.x };
  const sides = [right, below].map((axis) => dot(between(from, to), axis) / 2);
  const longest = Math.max(...sides.map(Math.abs));
  const [width = 0, height = 0] = sides.map((side) => (isEqual ? Math.sign(side || 1) * longest : side));
  const frame = { form, centre: from, across: times(right, width), down: times(below, height) };
  return { ...frame, centre: placeIn(frame, [1, 1]) };
}
