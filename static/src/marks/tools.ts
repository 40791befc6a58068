import type { Geometry } from "geojson";
import { outline, pathOf } from "../viewer/paths";
import type { Point, Stage } from "../viewer/stage";
import { type Form, outlineOf, spanned } from "./frames";
import { isArea } from "./polygons";
import { endsOf } from "./vertices";

/** One drag of a tool, as the points that the pointer passed. Lengths are in slide pixels. */
export interface Drag {
  points: Point[];
  /** The brush's radius, fixed when the drag began. */
  radius: number;
  /** By how much this kind of pointer may miss a target. */
  reach: number;
  /** The pointer has hardly moved. */
  isClick: boolean;
  shift: boolean;
  alt: boolean;
}

/** A shape that takes several clicks, while it is unfinished. */
export interface Draft {
  paint(context: CanvasRenderingContext2D, pixel: number, hover: Point | null): void;
  finish(): void;
  drop(): void;
  /** Takes back the last click. Without it, the whole draft is dropped. */
  stepBack?(): void;
}

export interface Tool {
  hasBrush: boolean;
  preview(context: CanvasRenderingContext2D, pixel: number, drag: Drag): void;
  finish(drag: Drag): void;
  /** The line that tells how to use it. */
  hint?: string;
  /** It is waiting for a model. */
  isBusy?: boolean;
  taken?(): void;
  begin?(drag: Drag): void;
  draft?(): Draft | null;
  cursor?(hover: Point, reach: number): string;
}

export const PREVIEW_ALPHA = 0.4;

export function paintPreview(
  context: CanvasRenderingContext2D,
  pixel: number,
  geometry: Geometry,
  colour: string,
  isFilled = true,
): void {
  if (isFilled && isArea(geometry)) {
    Object.assign(context, { fillStyle: colour, globalAlpha: PREVIEW_ALPHA });
    context.fill(pathOf(geometry), "evenodd");
    context.globalAlpha = 1;
  }
  outline(context, pathOf(geometry), colour, (geometry.type.endsWith("Point") ? 7 : 2) * pixel);
}

/** The rectangle or ellipse that a drag spans: upright on the screen, however the slide is turned. */
export function boxOf(stage: Stage, form: Form, drag: Drag, isEqual = drag.shift) {
  const turn = (stage.view().rotation * Math.PI) / 180;
  const frame = spanned(form, ...endsOf(drag.points), { x: Math.cos(turn), y: -Math.sin(turn) }, isEqual);
  const narrowest = Math.min(...[frame.across, frame.down].map(({ x, y }) => 2 * Math.hypot(x, y)));
  return narrowest < 3 / stage.view().scale ? null : outlineOf(frame);
}
