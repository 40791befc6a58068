import { outline, PATH_COLOUR, windowOf } from "../viewer/paths";
import { formatObjective } from "../viewer/scale";
import type { Point } from "../viewer/stage";
import { badgesOf, halfSizeOf, textOf } from "./badges";

const MOST_WINDOWS = 12;

export interface PathView extends Point {
  width: number;
  height: number;
  rotation: number;
  seconds: number;
  zoom: number | null;
}

export function paintPath(context: CanvasRenderingContext2D, pixel: number, path: PathView[]): void {
  const line = new Path2D();
  for (const { x, y } of path) line.lineTo(x, y);
  const widest = Math.max(...path.map(({ width }) => width));
  // An overview says little about where someone looked, and many windows would hide the slide.
  for (const view of path.length <= MOST_WINDOWS ? path : [])
    if (view.width <= 0.7 * widest) outline(context, windowOf(view), PATH_COLOUR, pixel);
  outline(context, line, PATH_COLOUR, 2 * pixel);
  const toScreen = new DOMMatrix().scale(1 / devicePixelRatio).multiply(context.getTransform());
  const dots = path.map(({ x, y, seconds }) => ({ ...toScreen.transformPoint({ x, y }).toJSON(), seconds }));
  for (const badge of badgesOf(dots)) {
    const half = halfSizeOf(badge);
    context.save();
    // Numbers stay upright however the slide is turned.
    context.setTransform(new DOMMatrix().scale(devicePixelRatio).translate(badge.x, badge.y));
    context.beginPath();
    context.roundRect(-half.x, -half.y, 2 * half.x, 2 * half.y, half.y);
    Object.assign(context, { fillStyle: PATH_COLOUR, strokeStyle: "#000", lineWidth: 1 });
    context.fill();
    context.stroke();
    Object.assign(context, {
      fillStyle: "#000",
      font: "600 11px system-ui",
      textAlign: "center",
      textBaseline: "middle",
    });
    context.fillText(textOf(badge), 0, 1);
    context.restore();
  }
}

export function summarise(path: PathView[]): string {
  if (!path.length) return "No viewing was recorded on this slide.";
  const seconds = Math.round(path.reduce((sum, view) => sum + view.seconds, 0));
  const zoom = Math.max(...path.map((view) => view.zoom ?? 0));
  const views = `${path.length} ${path.length === 1 ? "view" : "views"}`;
  return `${views} in ${seconds} s${zoom ? `, up to ${formatObjective(zoom)}` : ""}. Larger dots were held longer.`;
}
