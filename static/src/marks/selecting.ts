import type { Geometry } from "geojson";
import { toast } from "../lib/toast";
import { pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Point } from "../viewer/stage";
import { paintHandle } from "./captions";
import { reshaped } from "./edits";
import { type Handle, handlesOf } from "./handles";
import { borderOf, CROWD, paintCrowd, paintDashes } from "./highlights";
import { painters } from "./painters";
import type { Sheet } from "./sheet";
import type { Shape } from "./store";
import { boxOf, type Drag, paintPreview, type Tool } from "./tools";
import { distance, endsOf, line, mayMeet, shifted } from "./vertices";

/** A Breslow or margin measurement means something only where its own tool put it. */
const isMovable = ({ kind }: Shape) => kind !== "breslow" && kind !== "margin";

/** Selects, moves and reshapes. Only a selected shape moves, so no slip of the hand shifts a mark. */
export class SelectTool implements Tool {
  readonly hasBrush = false;
  /** What the drag has hold of, as it was when the drag began. With no shapes, the drag is a box. */
  private grabbed: { shapes: Shape[]; handle?: Handle } = { shapes: [] };
  private known: { geometry: Geometry; scale: number; handles: Handle[] } | null = null;
  /** The vertex that was clicked last, which Delete removes. */
  private picked: Point | null = null;

  constructor(private readonly sheet: Sheet) {
    const { selection, toolbox } = sheet.bench;
    toolbox.addUnderlay((context, pixel) => this.paintSelection(context, pixel));
    selection.changed.on(() => {
      this.picked = null;
    });
  }

  get hint(): string {
    if (this.pickedHandle) return "Delete removes this vertex.";
    if (!this.sheet.selected.length) return "Click a shape or drag a box. Shift adds to the selection.";
    return `Drag the selection to move it${this.handles.length ? ", or a handle to reshape it" : ""}.`;
  }

  private get handles(): Handle[] {
    const { stage, toolbox, selection } = this.sheet.bench;
    const [shape] = selection.ids.size === 1 && toolbox.tool === this ? this.sheet.selected : [];
    if (!shape || !isMovable(shape)) return [];
    const { geometry, kind } = shape;
    const { scale } = stage.view(true);
    if (this.known?.geometry !== geometry || this.known.scale !== scale) {
      this.known = { geometry, scale, handles: handlesOf(geometry, 1 / scale, !painters.has(kind)) };
    }
    return this.known.handles;
  }

  private get pickedHandle(): Handle | undefined {
    const { picked } = this;
    return picked ? this.handles.find(({ at, removed }) => removed && !distance(at, picked)) : undefined;
  }

  private handleAt(point: Point, reach: number): Handle | undefined {
    const near = this.handles.filter(({ at }) => distance(at, point) <= 1.3 * reach);
    return near.sort((a, b) => distance(a.at, point) - distance(b.at, point))[0];
  }

  cursor(hover: Point, reach: number): string {
    const handle = this.handleAt(hover, reach);
    if (handle) return handle.role === "middle" ? "copy" : "pointer";
    return this.sheet.at(hover, reach, this.sheet.selected.filter(isMovable)).length ? "move" : "default";
  }

  begin({ points, reach, shift }: Drag): void {
    const [start] = endsOf(points);
    const shapes = shift ? [] : this.sheet.selected.filter(isMovable);
    const handle = shift ? undefined : this.handleAt(start, reach);
    this.grabbed = { shapes: handle || this.sheet.at(start, reach, shapes).length ? shapes : [], handle };
  }

  private dragged(geometry: Geometry, { points }: Drag): Geometry {
    const [from, to] = endsOf(points);
    const { handle } = this.grabbed;
    if (!handle) return shifted(geometry, from, to);
    return handle.draggedTo({ x: handle.at.x + to.x - from.x, y: handle.at.y + to.y - from.y });
  }

  preview(context: CanvasRenderingContext2D, pixel: number, drag: Drag): void {
    if (drag.isClick) return;
    const { stage, labels } = this.sheet.bench;
    const box = !this.grabbed.shapes.length && boxOf(stage, "rectangle", drag, false);
    if (box) paintDashes(context, pixel, pathOf(box));
    const { shapes, handle } = this.grabbed;
    const [from, to] = endsOf(drag.points);
    context.save();
    // Moving the canvas keeps the paths that are already built.
    if (!handle) context.translate(to.x - from.x, to.y - from.y);
    if (shapes.length > CROWD) paintCrowd(context, pixel, shapes);
    for (const shape of shapes.length > CROWD ? [] : shapes) {
      const geometry = handle ? this.dragged(shape.geometry, drag) : shape.geometry;
      const colour = shape.kind === "roi" ? ROI_COLOUR : (labels.byId.get(shape.label)?.colour ?? "#fff");
      const painter = painters.get(shape.kind);
      if (painter) painter(context, pixel, { ...shape, geometry });
      else paintPreview(context, pixel, geometry, colour, shape.kind === "mark");
    }
    context.restore();
  }

  finish(drag: Drag): void {
    const { stage, selection } = this.sheet.bench;
    const { shapes, handle } = this.grabbed;
    this.picked = null;
    if (drag.isClick && handle?.removed && shapes[0]?.geometry.type !== "Point") {
      this.picked = handle.at;
      if (drag.alt) this.removeVertex();
    } else if (drag.isClick) {
      if (!handle) this.click(endsOf(drag.points)[0], drag.reach, drag.shift);
    } else if (shapes.length) {
      // They carry the revisions that were grabbed, so a colleague's edit in mid-drag is kept as well.
      this.sheet.edit(shapes.map((shape) => reshaped(shape, this.dragged(shape.geometry, drag))));
    } else {
      const box = boxOf(stage, "rectangle", drag, false);
      const inside = box ? this.sheet.within(box).map(({ id }) => id) : [];
      selection.set([...(drag.shift ? selection.ids : []), ...inside]);
    }
  }

  /** Clicking again goes on to the next shape under the pointer. */
  click(point: Point, reach: number, adds: boolean): void {
    const { selection } = this.sheet.bench;
    const hits = this.sheet.at(point, reach).map(({ id }) => id);
    if (adds) {
      const ids = new Set(selection.ids);
      if (hits[0] && !ids.delete(hits[0])) ids.add(hits[0]);
      selection.set(ids);
    } else {
      const place = selection.ids.size === 1 ? hits.findIndex((id) => selection.ids.has(id)) : -1;
      selection.set(hits.length ? [hits[(place + 1) % hits.length] as string] : []);
    }
  }

  /** Returns whether there was a picked vertex. */
  removeVertex(): boolean {
    const [handle, [shape]] = [this.pickedHandle, this.sheet.selected];
    if (!handle?.removed || !shape) return false;
    const geometry = handle.removed();
    this.picked = null;
    if (geometry) this.sheet.edit([reshaped(shape, geometry)]);
    else toast("The shape needs this vertex. Press Delete again to delete the whole shape.");
    return true;
  }

  private paintSelection(context: CanvasRenderingContext2D, pixel: number): void {
    const { stage, toolbox, selection } = this.sheet.bench;
    if (!selection.ids.size) return;
    const view = stage.view();
    const [centre, reach] = [line([view]), (Math.hypot(stage.screenSize.x, stage.screenSize.y) / 2) * pixel];
    const inView = this.sheet.selected.filter(({ geometry }) => mayMeet(geometry, centre, reach));
    if (inView.length > CROWD) paintCrowd(context, pixel, inView);
    else for (const shape of inView) paintDashes(context, pixel, borderOf(shape, pixel));
    if (toolbox.isDragging) return;
    const picked = this.pickedHandle;
    for (const handle of this.handles) {
      if (distance(handle.at, view) > reach) continue;
      const [radius, fill] =
        handle === picked ? [6, "#ff5a00"] : handle.role === "middle" ? [3, "#9aa4b0"] : [4, "#fff"];
      paintHandle(context, handle.at, radius * pixel, pixel, fill);
    }
  }
}
