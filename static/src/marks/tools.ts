import { outline, partsOf, pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Point, Stage } from "../viewer/stage";
import type { LabelPanel } from "./labels";
import { isArea, overlaps, polygon, stroke, subtract } from "./polygons";
import { FILL_ALPHA } from "./shape-layer";
import type { Edit, Shape, ShapeStore } from "./store";

/** One drag of a tool, as the points that the pointer passed. */
export interface Drag {
  points: Point[];
  /** The brush's radius in slide pixels, fixed when the drag began. */
  radius: number;
}

export interface Tool {
  hasBrush: boolean;
  preview(context: CanvasRenderingContext2D, pixel: number, drag: Drag): void;
  finish(drag: Drag): void;
}

const MIN_BOX_SCREEN = 6;

function paintStroke(context: CanvasRenderingContext2D, { points, radius }: Drag, colour: string): void {
  context.beginPath();
  for (const { x, y } of points) context.lineTo(x, y);
  context.lineTo((points.at(-1)?.x ?? 0) + 0.01, points.at(-1)?.y ?? 0);
  Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: 2 * radius, strokeStyle: colour });
  context.globalAlpha = FILL_ALPHA;
  context.stroke();
  context.globalAlpha = 1;
}

export function brush(store: ShapeStore, labels: LabelPanel): Tool {
  return {
    hasBrush: true,
    preview: (context, _, drag) =>
      labels.current.kind === "area" && paintStroke(context, drag, labels.current.colour),
    finish({ points, radius }) {
      const { x, y } = points.at(-1) as Point;
      const { id, kind } = labels.current;
      const geometry =
        kind === "area" ? stroke(points, radius) : { type: "Point" as const, coordinates: [x, y] };
      if (geometry) store.add({ kind: "mark", label: id, geometry, note: "" });
    },
  };
}

export function eraser(store: ShapeStore): Tool {
  /** Areas lose what is rubbed out. Anything else goes whole when its line is touched. */
  function erase(shape: Shape, rubbed: NonNullable<ReturnType<typeof stroke>>): Edit[] {
    if (shape.kind === "mark" && isArea(shape.geometry)) {
      if (!overlaps(shape.geometry, rubbed)) return [];
      const geometry = subtract(shape.geometry, rubbed);
      return [{ shape: shape.id, state: geometry && { ...shape, geometry } }];
    }
    const lines = partsOf(shape.geometry).map((part) =>
      stroke(
        part.map(([x = 0, y = 0]) => ({ x, y })),
        1,
      ),
    );
    return lines.some((line) => line && overlaps(line, rubbed)) ? [{ shape: shape.id, state: null }] : [];
  }
  return {
    hasBrush: true,
    preview: (context, _, drag) => paintStroke(context, drag, "#fff"),
    finish({ points, radius }) {
      const rubbed = stroke(points, radius);
      if (rubbed) store.edit([...store.shapes.values()].flatMap((shape) => erase(shape, rubbed)));
    },
  };
}

export function roiBox(stage: Stage, store: ShapeStore): Tool {
  /** Upright on the screen, however the slide is turned. */
  function box({ points }: Drag) {
    const toScreen = stage.slideToScreen();
    const [a, b] = [toScreen.transformPoint(points[0]), toScreen.transformPoint(points.at(-1))];
    if (Math.min(Math.abs(a.x - b.x), Math.abs(a.y - b.y)) < MIN_BOX_SCREEN) return null;
    const corners = [a, { x: b.x, y: a.y }, b, { x: a.x, y: b.y }];
    return polygon(corners.map((corner) => toScreen.inverse().transformPoint(corner)));
  }
  return {
    hasBrush: false,
    preview(context, pixel, drag) {
      const geometry = box(drag);
      if (geometry) outline(context, pathOf(geometry), ROI_COLOUR, 2.5 * pixel);
    },
    finish(drag) {
      const geometry = box(drag);
      if (geometry) store.add({ kind: "roi", label: null, geometry, note: "" });
    },
  };
}
