// The tools that draw a shape by its outline, and the point tool.
import { ROI_COLOUR } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { paintHandle } from "./captions";
import type { Form } from "./frames";
import { enclosed, polygon } from "./polygons";
import type { Sheet } from "./sheet";
import { boxOf, type Draft, type Drag, paintPreview, type Tool } from "./tools";
import { distance, endsOf, line, thinned, toPosition } from "./vertices";

const traced = ({ points, reach }: Drag) => thinned(points, reach / 2);

export function freehand(sheet: Sheet): Tool {
  const { labels } = sheet.bench;
  return {
    hasBrush: false,
    hint: "Draw round an area. It closes when you let go.",
    taken: () => labels.suit("area"),
    preview: (context, pixel, drag) =>
      paintPreview(context, pixel, polygon(traced(drag)), labels.current.colour),
    finish: (drag) => sheet.mark(drag.isClick ? null : enclosed(traced(drag))),
  };
}

export function polygonTool(sheet: Sheet): Tool {
  const { labels } = sheet.bench;
  /** What each click or drag added, so that each can be taken back. */
  let steps: Point[][] = [];
  const draft: Draft = {
    paint(context, pixel, hover) {
      const corners = [...steps.flat(), ...(hover ? [hover] : [])];
      paintPreview(context, pixel, polygon(corners), labels.current.colour);
      for (const [index, step] of steps.entries()) {
        paintHandle(context, endsOf(step)[index ? 1 : 0], (index ? 3.5 : 5.5) * pixel, pixel);
      }
    },
    finish() {
      sheet.mark(enclosed(steps.flat()));
      steps = [];
    },
    drop() {
      steps = [];
    },
    stepBack: () => steps.pop(),
  };
  const closes = (point: Point, reach: number) =>
    steps.flat().length > 2 && endsOf(steps.flat()).some((end) => distance(end, point) < reach);
  return {
    hasBrush: false,
    get hint() {
      return steps.length
        ? "Double-click or press Enter to finish. Backspace takes a corner back."
        : "Click the corners, or drag along a curve.";
    },
    taken: () => labels.suit("area"),
    draft: () => (steps.length ? draft : null),
    cursor: (hover, reach) => (closes(hover, reach) ? "pointer" : "crosshair"),
    preview(context, pixel, { points }) {
      paintPreview(context, pixel, line([...steps.flat().slice(-1), ...points]), labels.current.colour);
    },
    finish(drag) {
      const [start] = endsOf(drag.points);
      if (drag.isClick && closes(start, drag.reach)) draft.finish();
      else steps.push(drag.isClick ? [start] : traced(drag));
    },
  };
}

export function formTool(sheet: Sheet, form: Form): Tool {
  const { labels, stage } = sheet.bench;
  return {
    hasBrush: false,
    hint: `Drag from corner to corner. Shift makes a ${form === "ellipse" ? "circle" : "square"}.`,
    taken: () => labels.suit("area"),
    preview(context, pixel, drag) {
      const box = boxOf(stage, form, drag);
      if (box) paintPreview(context, pixel, box, labels.current.colour);
    },
    finish: (drag) => sheet.mark(boxOf(stage, form, drag)),
  };
}

export function roiTool(sheet: Sheet): Tool {
  const { stage } = sheet.bench;
  return {
    hasBrush: false,
    hint: "Drag a box round what decides the diagnosis.",
    preview(context, pixel, drag) {
      const box = boxOf(stage, "rectangle", drag);
      if (box) paintPreview(context, pixel, box, ROI_COLOUR, false);
    },
    finish(drag) {
      const geometry = boxOf(stage, "rectangle", drag);
      if (geometry) sheet.add({ kind: "roi", label: null, geometry });
    },
  };
}

export function pointTool(sheet: Sheet): Tool {
  const { labels } = sheet.bench;
  const dot = ({ points }: Drag) => ({ type: "Point" as const, coordinates: toPosition(endsOf(points)[1]) });
  return {
    hasBrush: false,
    hint: "Click each cell. Alt-click takes a point away.",
    taken: () => labels.suit("point"),
    preview: (context, pixel, drag) =>
      drag.alt || paintPreview(context, pixel, dot(drag), labels.current.colour),
    finish(drag) {
      if (!drag.alt) return sheet.mark(dot(drag));
      const dots = sheet.shown.filter(({ geometry }) => geometry.type === "Point");
      const [hit] = sheet.at(endsOf(drag.points)[1], drag.reach, dots);
      if (hit) sheet.edit([{ shape: hit.id, state: null }]);
    },
  };
}
