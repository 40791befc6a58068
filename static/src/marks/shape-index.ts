import RBush, { type BBox } from "rbush";
import { boundsOf } from "../viewer/paths";
import type { Shape } from "./store";

export interface Entry extends BBox {
  shape: Shape;
  isPoint: boolean;
}

/** Above this many removals, building the tree again is quicker. */
const FEW = 500;

const isPlain = ({ kind }: Shape): boolean => kind === "mark" || kind === "roi";

const looksAlike = (a: Shape, b: Shape) =>
  a.geometry === b.geometry && a.label === b.label && a.kind === b.kind && a.stack === b.stack;

/** Finds marks and ROIs by place, and lists the few shapes of other kinds. */
export class ShapeIndex {
  readonly tree = new RBush<Entry>();
  others: Entry[] = [];
  private readonly entries = new Map<string, Entry>();

  /** Takes in the slide's present shapes, and returns the marks and ROIs that came or went. */
  update(shapes: Map<string, Shape>): Entry[] {
    const come: Entry[] = [];
    const gone: Entry[] = [];
    this.others = [];
    for (const shape of shapes.values()) {
      if (!isPlain(shape)) {
        this.others.push(entryOf(shape));
        continue;
      }
      const old = this.entries.get(shape.id);
      if (old && (old.shape === shape || looksAlike(old.shape, shape))) continue;
      const entry = entryOf(shape);
      this.entries.set(shape.id, entry);
      come.push(entry);
      if (old) gone.push(old);
    }
    for (const [id, entry] of this.entries) {
      if (this.entries.size + this.others.length === shapes.size) break;
      const shape = shapes.get(id);
      if (shape && isPlain(shape)) continue;
      this.entries.delete(id);
      gone.push(entry);
    }
    if (gone.length > FEW) {
      this.tree.clear().load([...this.entries.values()]);
    } else {
      for (const entry of gone) this.tree.remove(entry);
      this.tree.load(come);
    }
    return come.concat(gone);
  }
}

function entryOf(shape: Shape): Entry {
  const { minX, minY, maxX, maxY } = boundsOf(shape.geometry);
  return { minX, minY, maxX, maxY, shape, isPoint: shape.geometry.type.endsWith("Point") };
}
