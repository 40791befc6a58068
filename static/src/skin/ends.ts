import { paintHandle } from "../marks/captions";
import { painters } from "../marks/painters";
import type { Shape, ShapeState, ShapeStore } from "../marks/store";
import type { Drag, Tool } from "../marks/tools";
import { distance } from "../marks/vertices";
import type { Point } from "../viewer/stage";
import type { Bench } from "../workbench/bench";

/** The parts of the workbench that a measuring tool uses. The tutor brings its own. */
export interface Desk extends Pick<Bench, "stage" | "toolbox"> {
  store: Pick<ShapeStore, "changed" | "shapes" | "add" | "edit">;
  labels: Pick<Bench["labels"], "display" | "reveal">;
}

/** An end of a saved measurement. `movedTo` is null where it cannot go. */
export interface End {
  at: Point;
  isOffered?(): boolean;
  movedTo(point: Point): ShapeState["geometry"] | null;
}

/** Lets a tool also correct its own measurements, by a drag that starts on one of their ends. */
export function withMovableEnds(bench: Desk, tool: Tool, endsOf: (shape: Shape) => End[]): Tool {
  const { store, labels, toolbox } = bench;
  let grabbed: (End & { shape: Shape }) | undefined;
  let known: (End & { shape: Shape })[] | null = null;
  store.changed.on(() => {
    known = null;
  });

  function ends() {
    known ??= [...store.shapes.values()].flatMap((shape) => endsOf(shape).map((end) => ({ ...end, shape })));
    return tool.draft?.() || labels.display(null) === "hidden"
      ? []
      : known.filter((end) => end.isOffered?.() ?? true);
  }
  const endAt = (point: Point, reach: number) => ends().find(({ at }) => distance(at, point) <= reach);
  // A click, or a drag with Shift, starts a new measurement even there.
  const held = ({ isClick, shift }: Drag) => (isClick || shift ? undefined : grabbed);
  const moved = (drag: Drag) => held(drag)?.movedTo(drag.points.at(-1) as Point);

  const movable: Tool = {
    ...tool,
    cursor: (hover, reach) => (endAt(hover, reach) ? "move" : "crosshair"),
    begin({ points, reach }) {
      grabbed = endAt(points[0] as Point, reach);
    },
    preview(context, pixel, drag) {
      const [end, geometry] = [held(drag), moved(drag)];
      if (!end) tool.preview(context, pixel, drag);
      else if (geometry) painters.get(end.shape.kind)?.(context, pixel, { ...end.shape, geometry });
    },
    finish(drag) {
      const [end, geometry] = [held(drag), moved(drag)];
      if (!end) tool.finish(drag);
      else if (geometry) store.edit([{ shape: end.shape.id, state: { ...end.shape, geometry } }]);
    },
  };
  toolbox.addUnderlay((context, pixel) => {
    if (toolbox.tool !== movable || toolbox.isDragging) return;
    for (const { at } of ends()) paintHandle(context, at, 4 * pixel, pixel);
  });
  return movable;
}
