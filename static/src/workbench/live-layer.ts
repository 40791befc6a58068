import type { Stage } from "../viewer/stage";

export interface LiveClass {
  name: string;
  colour: string;
  background: boolean;
}

export interface LiveReply {
  version: string;
  classes: LiveClass[];
  synthetic: boolean;
  status: string;
  tile_size: [number, number];
  tile_pixels: number;
  tiles: { column: number; row: number; values: string }[];
  tiles_to_come: number;
  learning: boolean;
}

interface Tile {
  column: number;
  row: number;
  version: string;
  image: ImageBitmap;
}

/** Left, top, right and bottom, in slide pixels. */
type Box = [number, number, number, number];

/** A pixel of ImageData for each value: its bytes are red, green, blue and opacity. */
function paletteOf(classes: LiveClass[]): Uint32Array {
  const bytes = classes.flatMap(({ colour, background }) => [
    ...[1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16)),
    background ? 0 : 255,
  ]);
  return new Uint32Array(Uint8Array.of(0, 0, 0, 0, ...bytes).buffer);
}

async function imageOf(packed: string, side: number, palette: Uint32Array): Promise<ImageBitmap> {
  const deflated = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
  const inflated = new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate")));
  const pixels = new Uint32Array(new Uint8Array(await inflated.arrayBuffer())).map(
    (value) => palette[value] ?? 0,
  );
  return createImageBitmap(new ImageData(new Uint8ClampedArray(pixels.buffer), side));
}

/** The live prediction's tiles. One from an earlier head stays in view until its successor arrives. */
export class LiveLayer {
  version = "";
  readonly repaint: () => void;
  private readonly tiles = new Map<string, Tile>();
  private size: [number, number] = [1, 1];

  constructor(
    private readonly stage: Stage,
    opacity: () => number,
  ) {
    this.repaint = stage.addLayer((context) => {
      context.globalAlpha = opacity();
      if (!context.globalAlpha) return;
      const [width, height] = this.size;
      for (const { column, row, image } of this.inView())
        context.drawImage(image, column * width, row * height, width, height);
    });
  }

  get box(): Box {
    const { x: width, y: height } = this.stage.screenSize;
    const toSlide = this.stage.slideToScreen().inverse();
    const corners = [0, width].flatMap((x) => [0, height].map((y) => toSlide.transformPoint({ x, y })));
    const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  }

  /** The tiles in view that are up to date. */
  get have(): [number, number][] {
    return this.inView()
      .filter(({ version }) => version === this.version)
      .map(({ column, row }) => [column, row]);
  }

  async take({ version, classes, tiles, tile_size, tile_pixels }: LiveReply): Promise<void> {
    const palette = paletteOf(classes);
    const fresh = await Promise.all(
      tiles.map(async ({ column, row, values }) => ({
        column,
        row,
        version,
        image: await imageOf(values, tile_pixels, palette),
      })),
    );
    const kept = new Set(classes.length ? this.inView() : []);
    for (const [key, tile] of this.tiles)
      if (tile.version !== version && !kept.has(tile)) this.tiles.delete(key);
    for (const tile of fresh) this.tiles.set(`${tile.column} ${tile.row}`, tile);
    [this.version, this.size] = [version, tile_size];
    this.repaint();
  }

  clear(): void {
    this.tiles.clear();
    this.repaint();
  }

  private inView(): Tile[] {
    const [[left, top, right, bottom], [width, height]] = [this.box, this.size];
    return [...this.tiles.values()].filter(
      ({ column, row }) =>
        (column + 1) * width > left &&
        column * width < right &&
        (row + 1) * height > top &&
        row * height < bottom,
    );
  }
}
