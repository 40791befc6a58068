import type { Geometry } from "geojson";
import { partsOf } from "../viewer/paths";
import type { SlideImage } from "../viewer/stage";
import { areaOf, isArea } from "./polygons";
import { toPoint } from "./vertices";

type Scale = SlideImage["mpp"];

const written = (value: number, decimals: number) =>
  value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

/** In microns, or in pixels without a scale. */
export function lengthOf(geometry: Geometry, mpp: Scale): number {
  const [alongX, alongY] = mpp ?? [1, 1];
  let length = 0;
  for (const part of partsOf(geometry)) {
    part.map(toPoint).reduce((from, to) => {
      length += Math.hypot((to.x - from.x) * alongX, (to.y - from.y) * alongY);
      return to;
    });
  }
  return length;
}

export function formatLength(length: number, mpp: Scale): string {
  if (!mpp) return `${written(length, 0)} px`;
  return length >= 499.5 ? `${written(length / 1000, 2)} mm` : `${written(length, length < 100 ? 1 : 0)} µm`;
}

export function formatArea(squarePixels: number, mpp: Scale, isInColumn = false): string {
  if (!mpp) return `${written(squarePixels, 0)} px²`;
  const mm2 = (squarePixels * mpp[0] * mpp[1]) / 1e6;
  if (isInColumn) return `${written(mm2, 4)} mm²`;
  return mm2 >= 0.01 ? `${written(mm2, mm2 < 1 ? 3 : 2)} mm²` : `${written(mm2 * 1e6, 0)} µm²`;
}

/** The area or the length, whichever the geometry has. */
export function formatSize(geometry: Geometry, mpp: Scale): string {
  if (isArea(geometry)) return formatArea(areaOf(geometry), mpp);
  return geometry.type.endsWith("Point") ? "" : formatLength(lengthOf(geometry, mpp), mpp);
}
