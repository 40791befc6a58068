// The squares of the slide that the outlining model has looked at.
import { api } from "../lib/api";
import { showProblem } from "../lib/toast";
import type { Point, Stage } from "../viewer/stage";

/** Upright on the screen, and centred on x and y. */
export interface Square extends Point {
  side: number;
  rotation: number;
}

const REST_MS = 350;
/** The view may zoom in by this factor, and lose this share of its edge, before it is encoded again. */
const ZOOM_SLACK = 1.5;
const EDGE_SLACK = 0.1;
/** Fewer than the server keeps, since colleagues share its memory. */
const REMEMBERED = 4;

/** The side that the square would need in order to hold these points. */
export function sideToHold({ x, y, rotation }: Square, points: Point[]): number {
  const upright = new DOMMatrix().rotate(rotation).translate(-x, -y);
  const offsets = points.map((point) => upright.transformPoint(point));
  return 2 * Math.max(...offsets.flatMap(({ x, y }) => [Math.abs(x), Math.abs(y)]));
}

/** Has the view encoded whenever it rests. One request is under way at most, so stale views never queue. */
export class SamViews {
  private ready: Square[] = [];
  private underWay: Square | null = null;
  private timer = 0;
  hasFailed = false;

  constructor(
    private readonly stage: Stage,
    private readonly isWanted: () => boolean,
    private readonly changed: () => void,
  ) {
    stage.moved.on(() => this.encodeAtRest());
  }

  get isReady(): boolean {
    return this.ready.some((square) => this.suits(square));
  }

  get hasEverAnswered(): boolean {
    return this.ready.length > 0;
  }

  /** A square that is encoded already, if one suits the view and holds these points. */
  squareFor(points: Point[] = []): Square {
    const known = [...this.ready, ...(this.underWay ? [this.underWay] : [])];
    const found = known.find((square) => this.suits(square) && sideToHold(square, points) < square.side);
    const { x, y, scale, rotation } = this.stage.view(true);
    const size = this.stage.screenSize;
    return found ?? { x, y, rotation, side: Math.max(size.x, size.y) / scale };
  }

  remember(square: Square): void {
    this.hasFailed = false;
    this.ready = [square, ...this.ready.filter((other) => other !== square)].slice(0, REMEMBERED);
  }

  encodeAtRest(): void {
    clearTimeout(this.timer);
    if (this.isWanted()) this.timer = setTimeout(() => this.encode(), REST_MS);
  }

  private suits(square: Square): boolean {
    const { x, y, scale, rotation } = this.stage.view(true);
    const size = this.stage.screenSize;
    const toSlide = new DOMMatrix()
      .translate(x, y)
      .rotate(-rotation)
      .scale((0.5 - EDGE_SLACK) / scale);
    const corners = [1, -1].map((sign) => toSlide.transformPoint({ x: sign * size.x, y: sign * size.y }));
    return (
      Math.abs(square.rotation - rotation) < 0.5 &&
      square.side * scale < ZOOM_SLACK * Math.max(size.x, size.y) &&
      sideToHold(square, corners) < square.side
    );
  }

  private async encode(): Promise<void> {
    if (!this.isWanted()) return;
    if (this.underWay || this.isReady || this.hasFailed) return this.changed();
    const view = this.squareFor();
    this.underWay = view;
    this.changed();
    try {
      const url = `/api/slides/${this.stage.image.id}/outline/view/`;
      if ((await api<{ ready: boolean }>("POST", url, { view })).ready) this.remember(view);
    } catch (error) {
      this.hasFailed = true;
      showProblem(error);
    }
    this.underWay = null;
    this.changed();
    this.encodeAtRest();
  }
}
