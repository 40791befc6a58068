import type { BBox } from "rbush";
import { h } from "../lib/dom";
import type { Stage } from "./stage";

/** Paints what touches `box`. If something is still on its way, it returns the promise of its arrival. */
export type StillPainter = (
  context: CanvasRenderingContext2D,
  pixel: number,
  box: BBox,
) => Promise<unknown> | undefined;

interface Patch {
  /** In the slide's coordinates, with room for lines and dots that reach in from outside. */
  box: BBox;
  /** Null where there is nothing to show. */
  canvas: HTMLCanvasElement | null;
  state: "done" | "waiting" | "stale";
}

/** The patches painted at one zoom and rotation. Panning only moves them. */
interface Sheet {
  /** From the slide to the sheet's own device pixels. */
  matrix: DOMMatrix;
  patches: Map<string, Patch & { column: number; row: number }>;
}

/** In device pixels. */
const PATCH = 512;
/** In CSS pixels: how far a painter may draw beyond a thing's bounds. */
const REACH = 8;
/** What is not painted within this time waits for the next frame. */
const BUDGET_MS = 8;
/** While zooming, a sheet is stretched up to this much before a new one is begun. */
const STRETCH = 1.5;
/** Stretched more than this, an old sheet is worse than none. */
const MAX_STRETCH = 8;

export const grown = (box: BBox, by: number): BBox => ({
  minX: box.minX - by,
  minY: box.minY - by,
  maxX: box.maxX + by,
  maxY: box.maxY + by,
});

export const overlap = (a: BBox, b: BBox): boolean =>
  a.minX <= b.maxX && b.minX <= a.maxX && a.minY <= b.maxY && b.minY <= a.maxY;

/** The bounds of what `matrix` maps onto a rectangle. */
export function boxBehind(matrix: DOMMatrix, width: number, height: number): BBox {
  const inverse = matrix.inverse();
  const corners = [0, width].flatMap((x) => [0, height].map((y) => inverse.transformPoint({ x, y })));
  const { left, top, right, bottom } = new DOMQuad(...corners).getBounds();
  return { minX: left, minY: top, maxX: right, maxY: bottom };
}

/** The column and row of each square of a grid that a box touches. */
export function* squaresIn(box: BBox, side: number): Generator<[number, number]> {
  for (let row = Math.floor(box.minY / side); row * side < box.maxY; row++) {
    for (let column = Math.floor(box.minX / side); column * side < box.maxX; column++) yield [column, row];
  }
}

const stretchOf = ({ a, b }: DOMMatrix) => Math.max(Math.hypot(a, b), 1 / Math.hypot(a, b));
const isUpright = ({ a, b, d }: DOMMatrix) => Math.abs(b) < 1e-6 && a > 0 && d > 0;
const isShift = (matrix: DOMMatrix) => isUpright(matrix) && stretchOf(matrix) < 1 + 1e-6;

/**
 * A layer for what is costly to paint and seldom changes. It is painted once, in patches, and a frame
 * only copies them. All its painters share the patches, so a frame costs the same however many there are.
 */
export class StillLayer {
  /** From the bottom up. Each says first whether it has anything in a box, so that empty patches are free. */
  readonly parts: { touches: (box: BBox, pixel: number) => boolean; paint: StillPainter }[] = [];
  private sheet: Sheet = { matrix: new DOMMatrix(), patches: new Map() };
  /** The last finished sheet, which stands in while a new one is painted. */
  private standIn: Sheet | null = null;
  private readonly spare: HTMLCanvasElement[] = [];
  private readonly repaint: () => void;

  constructor(private readonly stage: Stage) {
    this.repaint = stage.addLayer((context, pixel) => this.draw(context, pixel));
  }

  /** Paints again what touches any of the boxes, or everything. */
  refresh(boxes?: BBox[]): void {
    for (const patch of this.sheet.patches.values()) {
      if (!boxes || boxes.some((box) => overlap(box, patch.box))) patch.state = "stale";
    }
    this.standIn = null;
    this.stage.element.dataset.painted = "false";
    this.repaint();
  }

  private draw(context: CanvasRenderingContext2D, pixel: number): void {
    const { x, y, scale, rotation } = this.stage.view();
    // The context's own matrix is in single precision, which is pixels off at the far end of a slide.
    const toScreen = new DOMMatrix().scale(devicePixelRatio).multiply(this.stage.slideToScreen());
    if (!(scale > 0 && Number.isFinite(x + y))) return;
    const placeOf = ({ matrix }: Sheet) => toScreen.multiply(matrix.inverse());
    const target = this.stage.view(true);
    const isSettled = target.scale === scale && target.rotation === rotation;
    const old = placeOf(this.sheet);
    if (!isShift(old) && (isSettled || !isUpright(old) || stretchOf(old) > STRETCH)) {
      const { a, b, c, d } = toScreen;
      this.sheet = { matrix: new DOMMatrix([a, b, c, d, 0, 0]), patches: new Map() };
    }

    const place = placeOf(this.sheet);
    const { width, height } = context.canvas;
    const isFinished = this.paintSheet(boxBehind(place, width, height), pixel * Math.hypot(place.a, place.b));
    if (isFinished) this.standIn = this.sheet;
    const shown = this.standIn && stretchOf(placeOf(this.standIn)) < MAX_STRETCH ? this.standIn : this.sheet;
    this.copy(context, shown, placeOf(shown));
    const painted = String(isFinished && isShift(place));
    if (this.stage.element.dataset.painted !== painted) this.stage.element.dataset.painted = painted;
  }

  /** Returns whether all of the sheet that is in view is now up to date. */
  private paintSheet(inView: BBox, pixel: number): boolean {
    const { patches } = this.sheet;
    const kept = grown(inView, PATCH);
    for (const [key, { column, row, canvas }] of patches) {
      const [minX, minY] = [column * PATCH, row * PATCH];
      if (overlap(kept, { minX, minY, maxX: minX + PATCH, maxY: minY + PATCH })) continue;
      patches.delete(key);
      if (canvas && this.spare.length < 16) this.spare.push(canvas);
    }
    const deadline = performance.now() + BUDGET_MS;
    let isFinished = true;
    for (const [column, row] of squaresIn(inView, PATCH)) {
      let patch = patches.get(`${column} ${row}`);
      if (!patch || patch.state === "stale") {
        if (performance.now() > deadline) {
          this.repaint();
          return false;
        }
        const matrix = new DOMMatrix().translate(-column * PATCH, -row * PATCH).multiply(this.sheet.matrix);
        const box = grown(boxBehind(matrix, PATCH, PATCH), REACH * pixel);
        patch ??= { column, row, box, canvas: null, state: "stale" };
        patches.set(`${column} ${row}`, patch);
        this.paintPatch(patch, matrix, pixel);
      }
      isFinished &&= patch.state === "done";
    }
    return isFinished;
  }

  private paintPatch(patch: Patch, matrix: DOMMatrix, pixel: number): void {
    const parts = this.parts.filter(({ touches }) => touches(patch.box, pixel));
    patch.state = "done";
    if (!parts.length) {
      patch.canvas = null;
      return;
    }
    patch.canvas ??= this.spare.pop() ?? h("canvas", { width: PATCH, height: PATCH });
    const context = patch.canvas.getContext("2d") as CanvasRenderingContext2D;
    context.reset();
    context.setTransform(matrix);
    for (const { paint } of parts) {
      context.save();
      const arrival = paint(context, pixel, patch.box);
      context.restore();
      if (!arrival) continue;
      patch.state = "waiting";
      void arrival.then(() => {
        patch.state = "stale";
        this.repaint();
      });
    }
  }

  private copy(context: CanvasRenderingContext2D, sheet: Sheet, place: DOMMatrix): void {
    // Whole pixels keep lines sharp, and make the copy a plain one.
    if (isShift(place)) context.setTransform(1, 0, 0, 1, Math.round(place.e), Math.round(place.f));
    else context.setTransform(place);
    for (const { canvas, column, row } of sheet.patches.values()) {
      if (canvas) context.drawImage(canvas, column * PATCH, row * PATCH);
    }
  }
}

const layers = new WeakMap<Stage, StillLayer>();

export function stillLayerOf(stage: Stage): StillLayer {
  if (!layers.has(stage)) layers.set(stage, new StillLayer(stage));
  return layers.get(stage) as StillLayer;
}
