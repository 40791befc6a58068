// Drawing the answer to a question on the slide.
import type { Geometry } from "geojson";
import { enclosed } from "../marks/polygons";
import type { Drag } from "../marks/tools";
import { endsOf, line, thinned, toPosition } from "../marks/vertices";
import type { SlideImage } from "../viewer/stage";
import type { Question } from "./content";

export const KEY_COLOUR = "#00e5ff";

export function shapeOf(kind: string, { points, reach, isClick }: Drag): Geometry | null {
  if (kind === "mitoses") return { type: "Point", coordinates: toPosition(endsOf(points)[1]) };
  if (isClick) return null;
  return kind === "breslow" ? line(endsOf(points)) : enclosed(thinned(points, reach / 2));
}

/** Sets the question's shapes, and the value that they measure. */
export function setKey(question: Question, shapes: Geometry[], image: SlideImage): void {
  question.slide = image.id;
  question.shapes = question.kind === "breslow" ? shapes.slice(-1) : shapes;
  if (question.kind === "mitoses") question.value = shapes.length;
  const depth = question.shapes[0];
  if (depth?.type === "LineString" && image.mpp) {
    const [[x0 = 0, y0 = 0] = [], [x1 = 0, y1 = 0] = []] = depth.coordinates;
    question.value = Math.round(Math.hypot((x1 - x0) * image.mpp[0], (y1 - y0) * image.mpp[1]) / 10) / 100;
  }
}

export function describeKey({ kind, shapes }: Question): string {
  if (kind === "breslow") {
    return "Drag from the top of the granular layer to the deepest invasive cell, or type the thickness.";
  }
  if (kind === "mitoses") return "Click each mitosis, or type their number. The densest mm² counts.";
  const rule = kind === "find" ? "A point in any of them is right." : "They are outlined together.";
  if (!shapes.length) return "Draw round the area that is the answer.";
  return shapes.length === 1 ? "1 area is the answer." : `${shapes.length} areas are the answer. ${rule}`;
}
