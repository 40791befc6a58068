// What each tool and action does to shapes, as edits for the store.
import { uuid } from "../lib/dom";
import { partsOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { originsOf } from "./origins";
import { type Area, cut, isArea, overlaps, piecesOf, reachesLines, subtract, unite } from "./polygons";
import type { Edit, Shape } from "./store";
import { line, mayMeet, withParts } from "./vertices";

export type AreaShape = Shape & { geometry: Area };

export const hasArea = (shape: Shape): shape is AreaShape => isArea(shape.geometry);

export const deleted = ({ id }: Shape): Edit => ({ shape: id, state: null });

export const reshaped = (shape: Shape, geometry: Shape["geometry"] | null): Edit => ({
  shape: shape.id,
  state: geometry && { ...shape, geometry },
});

export const touchedBy = (area: Area, shapes: Shape[]): AreaShape[] =>
  shapes.filter(hasArea).filter(({ geometry }) => mayMeet(geometry, area) && overlaps(geometry, area));

/** The first shape grows by the others, and takes over their notes and origins. */
export function merged(shapes: AreaShape[], ...more: Area[]): Edit[] {
  const [first, ...others] = shapes as [AreaShape, ...AreaShape[]];
  const note = [...new Set(shapes.map(({ note }) => note).filter(Boolean))].join("\n");
  const geometry = unite([...shapes.map(({ geometry }) => geometry), ...more]);
  const origin = originsOf(shapes);
  const details = origin ? { ...first.details, origin } : first.details;
  return [reshaped({ ...first, note, details }, geometry), ...others.map(deleted)];
}

/** Shapes like the first go, or they would fill the holes that they leave. Others stay, as a nest cut from dermis. */
export function subtracted(from: AreaShape, others: AreaShape[]): Edit[] {
  const cuts = touchedBy(from.geometry, others);
  if (!cuts.length) return [];
  const alike = cuts.filter(({ kind, label }) => kind === from.kind && label === from.label);
  return [
    reshaped(from, subtract(from.geometry, ...cuts.map(({ geometry }) => geometry))),
    ...alike.map(deleted),
  ];
}

/** The first piece keeps the shape's identity, and so its comments and history. */
const asPieces = (shape: Shape, pieces: Area[]): Edit[] =>
  pieces.map((geometry, index) =>
    index
      ? { ...reshaped({ ...shape, id: uuid() }, geometry), piece_of: shape.id }
      : reshaped(shape, geometry),
  );

export const partsApart = (shape: AreaShape): Edit[] =>
  piecesOf(shape.geometry).length > 1 ? asPieces(shape, piecesOf(shape.geometry)) : [];

export function cutAlong(points: Point[], shapes: Shape[]): Edit[] {
  const blade = line(points);
  const near = shapes.filter(hasArea).filter(({ geometry }) => mayMeet(geometry, blade));
  return near.flatMap((shape) => asPieces(shape, cut(shape.geometry, points)));
}

function eraseMark(shape: Shape, rubbed: Area): Edit[] {
  const { geometry } = shape;
  if (isArea(geometry))
    return overlaps(geometry, rubbed) ? [reshaped(shape, subtract(geometry, rubbed))] : [];
  const hit = partsOf(geometry).map((part) => {
    const alone = { type: "LineString" as const, coordinates: part };
    return mayMeet(alone, rubbed) && reachesLines(rubbed, alone);
  });
  if (!hit.includes(true)) return [];
  const rest = withParts(geometry, (part, index) => (hit[index] ? null : part));
  return [reshaped(shape, rest)];
}

/** Marks lose what is rubbed out. An ROI, arrow or measurement goes whole, and only if the stroke met no mark. */
export function erased(rubbed: Area, shapes: Shape[]): Edit[] {
  const near = shapes.filter(({ geometry }) => mayMeet(geometry, rubbed));
  const ofMarks = near.flatMap((shape) => (shape.kind === "mark" ? eraseMark(shape, rubbed) : []));
  if (ofMarks.length) return ofMarks;
  return near.filter(({ kind, geometry }) => kind !== "mark" && reachesLines(rubbed, geometry)).map(deleted);
}
