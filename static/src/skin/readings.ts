import type { Geometry } from "geojson";
import { distance, endsOf, toPoint } from "../marks/vertices";
import type { Point } from "../viewer/stage";

export type Mpp = [number, number];

export interface Perpendicular {
  foot: Point;
  /** False if the trace does not reach over the cell. The foot is then on the line through its ends. */
  isOnTrace: boolean;
}

/** What `annotations.skin.breslow.foot_on` finds, for drawing while the pointer moves. */
export function perpendicular(surface: Point[], cell: Point, [alongX, alongY]: Mpp): Perpendicular {
  const [first, last] = endsOf(surface);
  const chord = { x: (last.x - first.x) * alongX ** 2, y: (last.y - first.y) * alongY ** 2 };
  const along = ({ x, y }: Point) => (x - cell.x) * chord.x + (y - cell.y) * chord.y;
  const crossing = (from: Point, to: Point) => {
    const share = along(from) / (along(from) - along(to)) || 0;
    return { x: from.x + share * (to.x - from.x), y: from.y + share * (to.y - from.y) };
  };
  const feet = surface.slice(1).flatMap((to, index) => {
    const from = surface[index] as Point;
    return along(from) * along(to) <= 0 && along(from) !== along(to) ? [crossing(from, to)] : [];
  });
  const [foot] = feet.sort((a, b) => distance(a, cell) - distance(b, cell));
  return { foot: foot ?? crossing(first, last), isOnTrace: Boolean(foot) };
}

export function breslowParts(geometry: Geometry): { surface: Point[]; cell: Point } | null {
  if (geometry.type !== "MultiLineString") return null;
  const [surface, plumb, extra] = geometry.coordinates.map((part) => part.map(toPoint));
  return surface && plumb?.length === 2 && !extra ? { surface, cell: plumb[1] as Point } : null;
}

/**
 * Cut off after two decimals, never rounded: 0.749 must not read as 0.75, which the server would round up.
 * Rounding to tenths and staging are the server's alone.
 */
export function reading(from: Point, to: Point, [alongX, alongY]: Mpp): string {
  const nanometres = Math.round(1000 * Math.hypot((to.x - from.x) * alongX, (to.y - from.y) * alongY));
  const hundredths = Math.floor(nanometres / 10_000);
  return hundredths ? `${(hundredths / 100).toFixed(2)} mm` : "under 0.01 mm";
}
