import type { BBox } from "rbush";
import { h } from "../lib/dom";
import type { Point, SlideImage } from "../viewer/stage";
import { grown, squaresIn } from "../viewer/still-layer";
import { BINS, type CellSet, SQUARE, type Square, type Squares } from "./squares";

const NUCLEUS_RADIUS_UM = 3.5;
const USUAL_MPP = 0.5;
// Radii in CSS pixels: cells smaller than DOT are shown as density, and those from RING up as rings.
const DOT = 1.5;
const RING = 5;
const RARE_DOT = 3;
/** A class this small, such as mitoses, would be lost in the density, so it keeps its dots. */
const RARE_COUNT = 1000;
const RARE_SHARE = 0.01;
/** A square is shown from this many CSS pixels wide up to twice as many. */
const MIN_SQUARE = 512;
/** Squares this many CSS pixels beyond a patch are fetched ahead of a pan. */
const AHEAD = 256;

type Cell = Point & { radius: number };

export class CellPainter {
  private readonly radius: number;
  private readonly isRare: boolean[];
  private readonly topLevel: number;

  constructor(
    private readonly set: CellSet,
    private readonly squares: Squares,
    private readonly image: SlideImage,
  ) {
    this.radius = set.mean_radius || NUCLEUS_RADIUS_UM / (image.mpp?.[0] ?? USUAL_MPP);
    const total = set.classes.reduce((sum, { count }) => sum + count, 0);
    this.isRare = set.classes.map(({ count }) => count <= Math.min(RARE_COUNT, RARE_SHARE * total));
    this.topLevel = Math.max(0, Math.ceil(Math.log2(Math.max(image.width, image.height) / SQUARE)));
  }

  touches(box: BBox, pixel: number): boolean {
    this.squaresAt(grown(box, AHEAD * pixel), pixel);
    return this.squaresAt(this.withOverhang(box), pixel).some(({ arrival, isEmpty }) => arrival || !isEmpty);
  }

  paint(context: CanvasRenderingContext2D, pixel: number, patch: BBox): Promise<unknown> | undefined {
    const box = this.withOverhang(patch);
    const squares = this.squaresAt(box, pixel);
    const arrivals = squares.flatMap(({ arrival }) => arrival ?? []);
    if (arrivals.length) return Promise.all(arrivals);

    const size = this.radius / pixel;
    const found = this.set.classes.map((): Cell[] => []);
    for (const square of squares.filter(({ isEmpty }) => !isEmpty)) {
      if (size < DOT)
        context.drawImage(this.densityOf(square), square.left, square.top, square.side, square.side);
      square.each((x, y, kind, radius) => {
        if (x < box.minX || x > box.maxX || y < box.minY || y > box.maxY) return;
        if (size >= DOT || this.isRare[kind]) found[kind]?.push({ x, y, radius: radius || this.radius });
      });
    }
    const commonestFirst = [...this.set.classes.entries()].sort(([, a], [, b]) => b.count - a.count);
    for (const [kind, { colour }] of commonestFirst) {
      const cells = found[kind] ?? [];
      if (size >= RING) paintRings(context, cells, colour, pixel);
      else if (!this.isRare[kind]) paintDots(context, cells, colour, Math.max(0.5 * this.radius, pixel));
      else {
        paintDots(context, cells, "#000", (RARE_DOT + 1) * pixel);
        paintDots(context, cells, colour, RARE_DOT * pixel);
      }
    }
    return undefined;
  }

  /** A cell whose centre is outside a patch may still reach into it. */
  private withOverhang(box: BBox): BBox {
    return grown(box, this.set.mean_radius ? 128 : this.radius);
  }

  private squaresAt(box: BBox, pixel: number): Square[] {
    const level = Math.min(this.topLevel, Math.max(0, Math.ceil(Math.log2((MIN_SQUARE * pixel) / SQUARE))));
    const onSlide = {
      minX: Math.max(box.minX, 0),
      minY: Math.max(box.minY, 0),
      maxX: Math.min(box.maxX, this.image.width),
      maxY: Math.min(box.maxY, this.image.height),
    };
    if (onSlide.minX >= onSlide.maxX || onSlide.minY >= onSlide.maxY) return [];
    return Array.from(squaresIn(onSlide, SQUARE * 2 ** level), (at) => this.squares.get(level, ...at));
  }

  /** A pixel for each bin: its classes' colours mixed by number, more opaque the more of it they cover. */
  private densityOf(square: Square): HTMLCanvasElement {
    if (square.density) return square.density;
    const colours = this.set.classes.map(({ colour }) => Number.parseInt(colour.slice(1), 16));
    const bin = square.side / BINS;
    const cover = (Math.PI * this.radius ** 2) / bin ** 2;
    const counts = new Uint32Array(BINS * BINS);
    const picture = new ImageData(BINS, BINS);
    const { data } = picture;
    square.each((x, y, kind, _radius, count) => {
      const at = Math.floor((y - square.top) / bin) * BINS + Math.floor((x - square.left) / bin);
      const total = (counts[at] ?? 0) + count;
      counts[at] = total;
      for (let channel = 0; channel < 3; channel++) {
        const own = ((colours[kind] ?? 0) >> (16 - 8 * channel)) & 255;
        const before = data[4 * at + channel] ?? 0;
        data[4 * at + channel] = before + ((own - before) * count) / total;
      }
      data[4 * at + 3] = 255 * (0.15 + 0.7 * Math.min(1, total * cover));
    });
    square.density = h("canvas", { width: BINS, height: BINS });
    square.density.getContext("2d")?.putImageData(picture, 0, 0);
    return square.density;
  }
}

function paintDots(context: CanvasRenderingContext2D, cells: Cell[], colour: string, half: number): void {
  context.fillStyle = colour;
  for (const { x, y } of cells) context.fillRect(x - half, y - half, 2 * half, 2 * half);
}

/** Rings leave the nucleus itself in sight. */
function paintRings(context: CanvasRenderingContext2D, cells: Cell[], colour: string, pixel: number): void {
  context.strokeStyle = colour;
  context.lineWidth = 1.5 * pixel;
  for (const { x, y, radius } of cells) {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.stroke();
  }
}
