import type { Geometry } from "geojson";
import { find, h, uuid } from "../lib/dom";
import { toast } from "../lib/toast";
import { partsOf, pathOf } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import type { Bench } from "../workbench/bench";
import { type AreaShape, hasArea } from "./edits";
import { areaOf, isArea } from "./polygons";
import type { Edit, Shape, ShapeState } from "./store";
import { line, mayMeet, toPoint } from "./vertices";

/** The most that the server takes in one operation. */
const MAX_CHANGES = 20_000;

const probe = h("canvas").getContext("2d") as CanvasRenderingContext2D;

export const covers = (area: Geometry, { x, y }: Point) => probe.isPointInPath(pathOf(area), x, y, "evenodd");

/** The shapes as the tools meet them: hidden ones are out of reach. */
export class Sheet {
  readonly me = find("#labels").dataset.me;

  constructor(readonly bench: Bench) {}

  private isShown = ({ label }: Shape) => this.bench.labels.display(label) !== "hidden";

  get shown(): Shape[] {
    return [...this.bench.store.shapes.values()].filter(this.isShown);
  }

  /** In the order in which they were selected. */
  get selected(): Shape[] {
    const { store, selection } = this.bench;
    return [...selection.ids].flatMap((id) => store.shapes.get(id) ?? []).filter(this.isShown);
  }

  /** What merging, subtracting and splitting act on. An ROI that a box caught along with marks is left out. */
  get selectedAreas(): AreaShape[] {
    const areas = this.selected.filter(hasArea);
    const marks = areas.filter(({ kind }) => kind === "mark");
    return marks.length ? marks : areas;
  }

  /** A shape that the server has not confirmed yet has no owner. */
  isMine({ owner }: Shape): boolean {
    return owner === this.me || owner === undefined;
  }

  add(state: Omit<ShapeState, "note">): string {
    const id = uuid();
    this.bench.labels.reveal(state.label);
    // Or Delete would take something other than what was drawn last.
    this.bench.selection.set([]);
    this.edit([{ shape: id, state: { ...state, note: "" } }]);
    return id;
  }

  mark(geometry: Geometry | null): void {
    if (geometry) this.add({ kind: "mark", label: this.bench.labels.current.id, geometry });
  }

  edit(edits: Edit[]): void {
    if (edits.length <= MAX_CHANGES) this.bench.store.edit(edits);
    else
      toast(`One edit can change at most ${MAX_CHANGES.toLocaleString("en")} shapes. Take fewer.`, "problem");
  }

  /** The shapes at a point, smallest first, so that a nest can be picked out of the dermis round it. */
  at(point: Point, reach: number, among = this.shown): Shape[] {
    const spot = line([point]);
    Object.assign(probe, { lineWidth: 2 * reach, lineCap: "round", lineJoin: "round" });
    const size = ({ geometry }: Shape) => (isArea(geometry) ? areaOf(geometry) : 0);
    const isHit = ({ geometry }: Shape) =>
      mayMeet(geometry, spot, reach) &&
      ((isArea(geometry) && covers(geometry, point)) ||
        probe.isPointInStroke(pathOf(geometry), point.x, point.y));
    return among.filter(isHit).sort((a, b) => size(a) - size(b));
  }

  /** The shapes wholly inside a convex area. */
  within(area: Geometry): Shape[] {
    const isInside = ({ x, y }: Point) => probe.isPointInPath(pathOf(area), x, y);
    return this.shown.filter(
      ({ geometry }) => mayMeet(geometry, area) && partsOf(geometry).flat().map(toPoint).every(isInside),
    );
  }
}
