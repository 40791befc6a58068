/** The squares that a set of cells is fetched in. annotations/cell_file.py writes them. */
export const SQUARE = 1024;
export const BINS = 256;
const STEPS = 2 ** 16;
const RECORD_BYTES = 8;
const KEPT = 96;
const RETRY_MS = 3000;

export interface CellSet {
  id: string;
  name: string;
  source: string;
  synthetic: boolean;
  classes: { name: string; colour: string; count: number }[];
  mean_radius: number | null;
}

/** One cell, or at low power the cells of one class in one bin. A radius of 0 is unknown. */
type Visitor = (x: number, y: number, kind: number, radius: number, count: number) => void;

export class Square {
  readonly side: number;
  readonly left: number;
  readonly top: number;
  /** Null once it has arrived. */
  arrival: Promise<void> | null;
  failedAt = Infinity;
  /** Its picture at low power, once it has been made. */
  density: HTMLCanvasElement | null = null;
  private records = new DataView(new ArrayBuffer(0));

  constructor(url: string, level: number, column: number, row: number) {
    this.side = SQUARE * 2 ** level;
    this.left = column * this.side;
    this.top = row * this.side;
    this.arrival = this.fetch(url);
  }

  get isEmpty(): boolean {
    return this.records.byteLength === 0;
  }

  each(visit: Visitor): void {
    const { records, left, top } = this;
    const step = this.side / STEPS;
    for (let at = 0; at < records.byteLength; at += RECORD_BYTES) {
      visit(
        left + records.getUint16(at, true) * step,
        top + records.getUint16(at + 2, true) * step,
        records.getUint8(at + 6),
        records.getUint8(at + 7) / 2,
        records.getUint16(at + 4, true),
      );
    }
  }

  private async fetch(url: string): Promise<void> {
    try {
      const response = await fetch(url);
      if (!response.ok) throw new Error(response.statusText);
      this.records = new DataView(await response.arrayBuffer());
    } catch {
      this.failedAt = performance.now();
    }
    this.arrival = null;
  }
}

/** Fetches squares when they are first asked for, and keeps those asked for last. */
export class Squares {
  private readonly kept = new Map<string, Square>();

  constructor(
    private readonly set: CellSet,
    private readonly onFailure: (retryMs: number) => void,
  ) {}

  get(level: number, column: number, row: number): Square {
    const url = `/api/cell-sets/${this.set.id}/dots/${level}/${column}/${row}/`;
    let square = this.kept.get(url);
    if (!square || performance.now() - square.failedAt >= RETRY_MS) {
      const fresh = new Square(url, level, column, row);
      void fresh.arrival?.then(() => Number.isFinite(fresh.failedAt) && this.onFailure(RETRY_MS));
      square = fresh;
    }
    this.kept.delete(url);
    this.kept.set(url, square);
    if (this.kept.size > KEPT) this.kept.delete(this.kept.keys().next().value as string);
    return square;
  }
}
