import { isInSight, paintCaption } from "../marks/captions";
import type { ShapeState } from "../marks/store";
import { distance, endsOf, line, toPoint } from "../marks/vertices";
import { outline, partsOf, pathOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { breslowParts, type Mpp, perpendicular, reading } from "./readings";

export const COLOURS = { breslow: "#7dff8a", margin: "#4dd8ff", hotSpot: "#ff8a3d", problem: "#ff6b5e" };
const NAMES: Record<string, string> = {
  "peripheral invasive": "Peripheral, invasive",
  "peripheral in_situ": "Peripheral, in situ",
  "deep invasive": "Deep, invasive",
  "deep in_situ": "Deep, in situ",
};
// In CSS pixels.
const TICK = 7;
const SHORTEST_WITH_TEXT = 24;
const BACK = 120;

export function captionAbove(context: CanvasRenderingContext2D, pixel: number, at: Point, text: string) {
  paintCaption(context, pixel, text, at, { x: at.x, y: at.y + 1 });
}

export function stroke(context: CanvasRenderingContext2D, pixel: number, points: Point[], colour: string) {
  outline(context, pathOf(line(points)), colour, 2 * pixel);
}

/** A line with a tick across each end. Its text lies beyond the last, where it hides no tumour. */
function span(context: CanvasRenderingContext2D, pixel: number, ends: Point[], text: string, colour: string) {
  const [from, to] = endsOf(ends);
  const share = (TICK * pixel) / (distance(from, to) || 1);
  const [dx, dy] = [(to.y - from.y) * share, (from.x - to.x) * share];
  const tick = ({ x, y }: Point) => [-1, 1].map((side) => ({ x: x + side * dx, y: y + side * dy }));
  for (const points of [ends, tick(from), tick(to)]) stroke(context, pixel, points, colour);
  if (distance(from, to) <= SHORTEST_WITH_TEXT * pixel) return;
  if (isInSight(context, to) || !isInSight(context, from))
    return paintCaption(context, pixel, text, to, from);
  // At high power only the tumour's end is in sight. The text goes beside the line, clear of that end.
  const along = Math.min(0.5, (BACK * pixel) / distance(from, to));
  const back = { x: from.x + along * (to.x - from.x), y: from.y + along * (to.y - from.y) };
  const at = isInSight(context, back) ? back : from;
  paintCaption(context, pixel, text, { x: at.x + dx, y: at.y + dy }, at);
}

function paintUnread(context: CanvasRenderingContext2D, pixel: number, shape: ShapeState, text: string) {
  outline(context, pathOf(shape.geometry), COLOURS.problem, 2 * pixel);
  captionAbove(context, pixel, toPoint(partsOf(shape.geometry)[0]?.[0] ?? []), text);
}

export function paintBreslow(
  context: CanvasRenderingContext2D,
  pixel: number,
  shape: ShapeState,
  mpp: Mpp | null,
  isRefused = false,
): void {
  const parts = breslowParts(shape.geometry);
  const drop = parts && mpp && perpendicular(parts.surface, parts.cell, mpp);
  if (!parts || !drop || (isRefused && drop.isOnTrace)) {
    paintUnread(context, pixel, shape, mpp ? "Not a Breslow thickness" : "No scale");
    return;
  }
  const { surface, cell } = parts;
  stroke(context, pixel, surface, COLOURS.breslow);
  if (drop.isOnTrace) {
    const text = `${shape.details?.at_least === true ? "at least " : ""}${reading(drop.foot, cell, mpp)}`;
    span(context, pixel, [cell, drop.foot], text, COLOURS.breslow);
    return;
  }
  context.setLineDash([6 * pixel, 8 * pixel]);
  stroke(context, pixel, [drop.foot, cell], COLOURS.problem);
  context.setLineDash([]);
  captionAbove(context, pixel, cell, "No traced surface above");
}

export function paintMargin(
  context: CanvasRenderingContext2D,
  pixel: number,
  shape: ShapeState,
  mpp: Mpp | null,
  isRefused = false,
): void {
  const { margin, disease, involved } = shape.details ?? {};
  const name = NAMES[`${margin} ${disease}`];
  const ends = partsOf(shape.geometry).flat().map(toPoint);
  const [from, to] = endsOf(ends);
  if (name && involved === true && !isRefused) {
    outline(context, pathOf(shape.geometry), COLOURS.margin, (ends.length > 1 ? 2 : 9) * pixel);
    captionAbove(context, pixel, to, `${name}: involved`);
  } else if (name && mpp && ends.length === 2 && !isRefused) {
    span(context, pixel, ends, `${name}: ${reading(from, to, mpp)}`, COLOURS.margin);
  } else paintUnread(context, pixel, shape, mpp ? "Not a margin distance" : "No scale");
}
