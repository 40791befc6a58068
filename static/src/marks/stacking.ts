// Which of two overlapping marks counts: the one first drawn later, unless the other is a nest of it.
import { type AreaShape, touchedBy } from "./edits";
import { type Area, subtract } from "./polygons";
import type { Shape } from "./store";

type Labels = Map<string | null, { parent: string | null }>;

/** Lowest first, as on the server. */
export const byStack = (a: Shape, b: Shape): number =>
  a.stack - b.stack || (a.id < b.id ? -1 : Number(a.id > b.id));

function isPartOf(labels: Labels, label: string | null, whole: string | null): boolean {
  return label !== null && (label === whole || isPartOf(labels, labels.get(label)?.parent ?? null, whole));
}

/** The marks that win over this label or lose to it by their place in the stack. */
export const rivalsOf = (own: string | null, shapes: Iterable<Shape>, labels: Labels): Shape[] =>
  [...shapes].filter(
    ({ kind, label }) =>
      kind === "mark" && label && !isPartOf(labels, label, own) && !isPartOf(labels, own, label),
  );

/** The rivals that a mark would rise above or sink under if it became part of the host. */
const passed = (mark: AreaShape, host: Shape, rivals: Shape[]) =>
  touchedBy(
    mark.geometry,
    rivals.filter((rival) => byStack(rival, mark) * byStack(rival, host) < 0),
  );

/**
 * The marks that a stroke joins, the one that grows first. The stroke must end up on top, and nothing else may
 * change sides. With none, it is a new mark.
 */
export function joinedBy(painted: Area, touched: AreaShape[], rivals: Shape[]): AreaShape[] {
  const under = touched.length ? touchedBy(painted, rivals) : [];
  const host = touched.find((mark) => under.every((rival) => byStack(rival, mark) < 0));
  return host ? [host, ...touched.filter((mark) => mark !== host && !passed(mark, host, rivals).length)] : [];
}

/** Ready to merge into the topmost, which comes first. What was painted over must not surface again. */
export function raisedToTop(marks: AreaShape[], rivals: Shape[]): AreaShape[] {
  const [host, ...lower] = marks.toSorted((a, b) => byStack(b, a)) as [AreaShape, ...AreaShape[]];
  const raised = lower.map((mark) => {
    const covers = passed(mark, host, rivals).map(({ geometry }) => geometry);
    const left = covers.length ? subtract(mark.geometry, ...covers) : mark.geometry;
    return { ...mark, geometry: left ?? { type: "MultiPolygon" as const, coordinates: [] } };
  });
  return [host, ...raised];
}
