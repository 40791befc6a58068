import { toast } from "../lib/toast";
import { cutAlong, erased, merged, touchedBy } from "./edits";
import { stroke } from "./polygons";
import type { Sheet } from "./sheet";
import { byStack, joinedBy, rivalsOf } from "./stacking";
import type { Shape } from "./store";
import { type Drag, PREVIEW_ALPHA, paintPreview, type Tool } from "./tools";
import { endsOf, line, thinned } from "./vertices";

function paintStroke(context: CanvasRenderingContext2D, { points, radius }: Drag, colour: string): void {
  const [, end] = endsOf(points);
  context.beginPath();
  for (const { x, y } of points) context.lineTo(x, y);
  context.lineTo(end.x + 0.01, end.y);
  Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: 2 * radius, strokeStyle: colour });
  context.globalAlpha = PREVIEW_ALPHA;
  context.stroke();
  context.globalAlpha = 1;
}

function erase(sheet: Sheet, { points, radius }: Drag, shapes: Shape[]): void {
  const rubbed = stroke(points, radius);
  if (rubbed) sheet.edit(erased(rubbed, shapes));
}

export function brush(sheet: Sheet): Tool {
  const { labels, selection, store } = sheet.bench;
  const isAlike = ({ kind, label }: Shape) => kind === "mark" && label === labels.current.id;
  return {
    hasBrush: true,
    hint: "Paint. Shift starts a separate mark, and Alt erases this label.",
    taken: () => labels.suit("area"),
    preview: (context, _, drag) => paintStroke(context, drag, drag.alt ? "#fff" : labels.current.colour),
    finish(drag) {
      labels.reveal(labels.current.id);
      const alike = sheet.shown.filter(isAlike);
      if (drag.alt) return erase(sheet, drag, alike);
      const painted = stroke(drag.points, drag.radius);
      if (!painted) return;
      // Somebody else's mark grows only when it has been selected.
      const open = alike.filter((shape) => sheet.isMine(shape) || selection.ids.has(shape.id));
      const touched = drag.shift ? [] : touchedBy(painted, open);
      touched.sort(
        (a, b) => Number(selection.ids.has(b.id)) - Number(selection.ids.has(a.id)) || byStack(b, a),
      );
      const rivals = rivalsOf(labels.current.id, store.shapes.values(), labels.byId);
      const joined = joinedBy(painted, touched, rivals);
      if (joined.length) sheet.edit(merged(joined, painted));
      else sheet.mark(painted);
    },
  };
}

export function eraser(sheet: Sheet): Tool {
  const selectedMarks = () => sheet.selected.filter(({ kind }) => kind === "mark");
  return {
    hasBrush: true,
    get hint() {
      return selectedMarks().length
        ? "Only the selected marks are erased."
        : "Rub out. Hidden labels are safe.";
    },
    preview: (context, _, drag) => paintStroke(context, drag, "#fff"),
    finish: (drag) => erase(sheet, drag, selectedMarks().length ? selectedMarks() : sheet.shown),
  };
}

export function knife(sheet: Sheet): Tool {
  const pathOf = ({ points, shift, reach }: Drag) => (shift ? endsOf(points) : thinned(points, reach / 2));
  return {
    hasBrush: false,
    get hint() {
      return `Draw a line right across ${sheet.selectedAreas.length ? "the selection" : "a mark"}. Shift keeps it straight.`;
    },
    preview: (context, pixel, drag) => paintPreview(context, pixel, line(pathOf(drag)), "#fff"),
    finish(drag) {
      if (drag.isClick) return;
      const chosen = sheet.selectedAreas;
      const shapes = chosen.length ? chosen : sheet.shown.filter(({ kind }) => kind === "mark");
      const edits = cutAlong(pathOf(drag), shapes);
      if (!edits.length) return toast("Nothing was split. Start and end the line outside the shape.");
      sheet.edit(edits);
      toast(`Split into ${edits.length} shapes.`);
      if (chosen.length) sheet.bench.selection.set(edits.map(({ shape }) => shape));
    },
  };
}
