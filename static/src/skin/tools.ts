import { toast } from "../lib/toast";
import type { ShapeState } from "../marks/store";
import type { Drag, Tool } from "../marks/tools";
import { distance, endsOf, line, thinned, toPoint, toPosition } from "../marks/vertices";
import type { Point } from "../viewer/stage";
import type { Bench } from "../workbench/bench";
import { type Desk, withMovableEnds } from "./ends";
import { COLOURS, paintBreslow, paintMargin, stroke } from "./painting";
import { breslowParts, perpendicular } from "./readings";

const NO_SCALE = "This slide has no scale, so it gives no millimetres. Set the scale first.";
// In CSS pixels. A shorter trace has no direction to speak of.
const SHORTEST_TRACE = 20;
const TRACE_STEP = 6;

const endOf = ({ points }: Drag) => points.at(-1) as Point;

/** First a drag along the surface, then a click on the deepest cell. */
export function breslowTool(bench: Desk): Tool {
  const { stage, store, labels } = bench;
  let surface: Point[] | null = null;
  const dropTo = (traced: Point[], cell: Point) => perpendicular(traced, cell, stage.image.mpp ?? [1, 1]);
  const shapeTo = (traced: Point[], cell: Point): ShapeState => {
    const coordinates = [traced, [dropTo(traced, cell).foot, cell]].map((part) => part.map(toPosition));
    const geometry = { type: "MultiLineString" as const, coordinates };
    return { kind: "breslow", label: null, geometry, note: "" };
  };
  const paint = (context: CanvasRenderingContext2D, pixel: number, cell: Point | null) => {
    if (surface && cell) paintBreslow(context, pixel, shapeTo(surface, cell), stage.image.mpp);
    else if (surface) stroke(context, pixel, surface, COLOURS.breslow);
  };
  const drop = () => {
    surface = null;
  };

  function trace({ points }: Drag): void {
    const pixel = 1 / stage.view().scale;
    if (distance(...endsOf(points)) >= SHORTEST_TRACE * pixel) surface = thinned(points, TRACE_STEP * pixel);
    else toast("First drag along the top of the granular layer, or the base of the ulcer.");
  }

  function mark(traced: Point[], cell: Point, reach: number): void {
    const { foot, isOnTrace } = dropTo(traced, cell);
    if (!isOnTrace) {
      toast("The traced surface does not reach over that cell. Press Escape, and trace it further.");
    } else if (distance(foot, cell) > reach) {
      labels.reveal(null);
      store.add(shapeTo(traced, cell));
      drop();
    }
  }

  const tool: Tool = {
    hasBrush: false,
    draft: () => surface && { paint, drop, finish: drop, stepBack: drop },
    preview(context, pixel, drag) {
      if (surface) paint(context, pixel, endOf(drag));
      else if (stage.image.mpp) stroke(context, pixel, [...drag.points], COLOURS.breslow);
    },
    finish(drag) {
      if (!stage.image.mpp) toast(NO_SCALE);
      else if (surface) mark(surface, endOf(drag), drag.reach);
      else trace(drag);
    },
  };
  return withMovableEnds(bench, tool, ({ kind, geometry }) => {
    const parts = kind === "breslow" && breslowParts(geometry);
    if (!parts) return [];
    const movedTo = (cell: Point) =>
      dropTo(parts.surface, cell).isOnTrace ? shapeTo(parts.surface, cell).geometry : null;
    return [{ at: parts.cell, movedTo }];
  });
}

/** A drag, or a click at each end, between which the slide can be moved. One click if the margin is involved. */
export function marginTool(bench: Bench, details: () => ShapeState["details"]): Tool {
  const { stage, store, labels } = bench;
  let start: Point | null = null;
  const shapeOf = (from: Point, to: Point): ShapeState => ({
    kind: "margin",
    label: null,
    geometry: details()?.involved ? { type: "Point", coordinates: toPosition(to) } : line([from, to]),
    note: "",
    details: details(),
  });
  const paint = (context: CanvasRenderingContext2D, pixel: number, to: Point | null) => {
    if (start) paintMargin(context, pixel, shapeOf(start, to ?? start), stage.image.mpp);
  };
  const drop = () => {
    start = null;
  };
  const tool: Tool = {
    hasBrush: false,
    draft: () => start && { paint, drop, finish: drop, stepBack: drop },
    preview(context, pixel, drag) {
      const [from, to] = endsOf(drag.points);
      paintMargin(context, pixel, shapeOf(start ?? from, to), stage.image.mpp);
    },
    finish(drag) {
      const [from, to] = [start ?? (drag.points[0] as Point), endOf(drag)];
      const isInvolved = details()?.involved;
      if (!isInvolved && !stage.image.mpp) toast(NO_SCALE);
      else if (!isInvolved && distance(from, to) < drag.reach) start = from;
      else {
        labels.reveal(null);
        store.add(shapeOf(from, to));
        drop();
      }
    },
  };
  return withMovableEnds(bench, tool, ({ kind, geometry, details: own }) => {
    if (kind !== "margin" || geometry.type !== "LineString") return [];
    const [from, to] = endsOf(geometry.coordinates.map(toPoint));
    // Another margin is often measured from the same cell.
    const isOffered = () => ["margin", "disease"].every((key) => own?.[key] === details()?.[key]);
    return [
      { at: from, isOffered, movedTo: (point) => line([point, to]) },
      { at: to, isOffered, movedTo: (point) => line([from, point]) },
    ];
  });
}

export function mitosisTool({ store, labels }: Bench): Tool {
  return {
    hasBrush: false,
    preview() {},
    finish(drag) {
      const label = [...labels.byId.values()].find(({ code }) => code === "MIT");
      if (!label) return toast("This project has no Mitosis label, so mitoses cannot be counted.", "problem");
      const geometry = { type: "Point" as const, coordinates: toPosition(endOf(drag)) };
      labels.reveal(label.id);
      store.add({ kind: "mark", label: label.id, geometry, note: "" });
    },
  };
}
