// Arrows and rulers: their look, and their tools.
import { outline, partsOf, pathOf } from "../viewer/paths";
import type { Point, SlideImage } from "../viewer/stage";
import { paintCaption } from "./captions";
import { painters, type ShapePainter } from "./painters";
import type { Sheet } from "./sheet";
import { formatSize } from "./sizes";
import type { Shape } from "./store";
import type { Drag, Tool } from "./tools";
import { distance, endsOf, line, toPoint } from "./vertices";

const COLOUR = "#fff";

const endsOfShape = ({ geometry }: Shape) => endsOf((partsOf(geometry)[0] ?? []).map(toPoint));

/** Steps from `tip`: back along the line from `tail`, and sideways. */
function stepsFrom(tip: Point, tail: Point, unit: number): (back: number, side: number) => Point {
  const step = unit / (distance(tip, tail) || 1);
  const [x, y] = [(tail.x - tip.x) * step, (tail.y - tip.y) * step];
  return (back, side) => ({ x: tip.x + back * x - side * y, y: tip.y + back * y + side * x });
}

const paintArrow: ShapePainter = (context, pixel, shape) => {
  const [tail, tip] = endsOfShape(shape);
  const step = stepsFrom(tip, tail, pixel);
  const path = new Path2D(pathOf(shape.geometry));
  path.addPath(pathOf(line([step(14, 7), tip, step(14, -7)])));
  outline(context, path, COLOUR, 3 * pixel);
  if (shape.note) paintCaption(context, pixel, shape.note, tail, tip);
};

const rulerPainter =
  ({ mpp }: SlideImage): ShapePainter =>
  (context, pixel, shape) => {
    const [from, to] = endsOfShape(shape);
    const path = new Path2D(pathOf(shape.geometry));
    for (const step of [stepsFrom(from, to, pixel), stepsFrom(to, from, pixel)]) {
      path.addPath(pathOf(line([step(0, 6), step(0, -6)])));
    }
    outline(context, path, COLOUR, 2 * pixel);
    const reading = [formatSize(shape.geometry, mpp), shape.note].filter(Boolean).join(" · ");
    paintCaption(context, pixel, reading, to, from);
  };

export function registerPointers(image: SlideImage): void {
  painters.set("arrow", paintArrow);
  painters.set("ruler", rulerPainter(image));
}

export function lineTool(
  sheet: Sheet,
  kind: "arrow" | "ruler",
  hint: string,
  drawn?: (id: string) => void,
): Tool {
  const stateOf = ({ points }: Drag) => ({ kind, label: null, geometry: line(endsOf(points)), note: "" });
  return {
    hasBrush: false,
    hint,
    preview: (context, pixel, drag) =>
      drag.isClick ||
      painters.get(kind)?.(context, pixel, { ...stateOf(drag), id: "", revision: "", stack: 0 }),
    finish(drag) {
      if (distance(...endsOf(drag.points)) < drag.reach) return;
      const id = sheet.add(stateOf(drag));
      drawn?.(id);
    },
  };
}
