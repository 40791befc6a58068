import type { Geometry } from "geojson";
import { api } from "../lib/api";
import { uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import { Signal } from "../lib/signal";
import type { LiveSocket } from "../lib/socket";
import { toast } from "../lib/toast";

export interface ShapeState {
  kind: "mark" | "roi" | "arrow" | "ruler" | "breslow" | "margin";
  label: string | null;
  geometry: Geometry;
  note: string;
  details?: Record<string, unknown>;
}

export interface Shape extends ShapeState {
  id: string;
  /** The operation that made this version. */
  revision: string;
  /** Who first drew it. Unknown until the server has confirmed it. */
  owner?: string | null;
  /** Its place in the order of drawing. Until the server has given it one, it lies above all that have. */
  stack: number;
  deleted?: boolean;
}

/** The next state of a shape, or null to delete it. */
export interface Edit {
  shape: string;
  /** A state that was spread from its shape carries the revision that it builds on. */
  state: (ShapeState & Partial<Shape>) | null;
  /** The shape that a new one was cut from. */
  piece_of?: string;
}

type Change = Edit & { base: string | null };

interface Operation {
  id: string;
  changes: Change[];
}

export interface Conflict {
  shape: string;
  /** Where our version is, or null if we had deleted the shape. */
  copy: string | null;
  /** The shape is another's, in a case that is being read independently. */
  reading?: boolean;
}

interface Applied {
  id?: string;
  sequence: number;
  shapes?: Shape[];
  conflicts?: Conflict[];
}

/** What takes one of our own operations back. */
interface Reversal {
  of: string;
  before: { shape: string; was: Shape | undefined }[];
}

const CHECK_MS = 30_000;
const ABOVE_ALL = 2 ** 52;

const stateOf = ({ kind, label, geometry, note, details }: ShapeState): ShapeState => ({
  kind,
  label,
  geometry,
  note,
  details,
});

/** A slide's shapes: what the server has confirmed, under our edits that are still on their way. */
export class ShapeStore {
  readonly changed = new Signal();
  /** An edit of ours has met someone else's. */
  readonly conflicted = new Signal<Conflict[]>();
  readonly outbox: Outbox<Operation, Applied>;
  private readonly confirmed = new Map<string, Shape>();
  /** Those of deleted shapes too, which an undo brings back to their place. */
  private readonly stacks = new Map<string, number>();
  private merged: Map<string, Shape> | null = null;
  private past: Map<string, Shape> | null = null;
  private sequence = 0;
  private retry = 0;
  private catchingUp = Promise.resolve();
  private readonly undoable: Reversal[] = [];
  private readonly redoable: Reversal[] = [];
  /** For "shape revision", the later revision of ours that restored the same state. */
  private readonly restoredAs = new Map<string, string>();

  constructor(
    private readonly slide: string,
    socket: LiveSocket<{ type: string }>,
  ) {
    this.outbox = new Outbox(`/api/slides/${slide}/operations/`);
    this.outbox.changed.on(() => this.touch());
    this.outbox.refused.on((cause) => toast(`An edit could not be saved. ${cause}`, "problem"));
    this.outbox.confirmed.on((applied) => {
      this.receive(applied, true);
      if (!applied.conflicts?.length) return;
      this.followCopies(applied.id, applied.conflicts);
      this.conflicted.emit(applied.conflicts);
    });
    this.outbox.dropped.on((id) => this.amendHistory((of, entry) => (of === id ? [] : [entry])));
    socket.received.on((message) => {
      if (message.type === "operation")
        this.receive((message as unknown as { operation: Applied }).operation, false);
    });
    socket.opened.on(() => this.catchUp());
    // A socket can die without closing, and a busy server may drop a broadcast.
    setInterval(() => document.hidden || this.catchUp(), CHECK_MS);
    this.catchUp();
  }

  get shapes(): Map<string, Shape> {
    if (this.past) return this.past;
    if (!this.merged) {
      this.merged = new Map(this.confirmed);
      const guessed = new Map<string, number>();
      const known = (id = "") => this.stacks.get(id) ?? guessed.get(id);
      for (const { id, changes } of this.outbox.pending) {
        for (const { shape, state, piece_of } of changes) {
          const owner = this.confirmed.get(shape)?.owner;
          const stack = known(shape) ?? known(piece_of) ?? ABOVE_ALL + guessed.size;
          guessed.set(shape, stack);
          if (state) this.merged.set(shape, { ...state, id: shape, revision: id, owner, stack });
          else this.merged.delete(shape);
        }
      }
    }
    return this.merged;
  }

  get canUndo(): boolean {
    return this.undoable.length > 0;
  }

  get canRedo(): boolean {
    return this.redoable.length > 0;
  }

  add(state: ShapeState): void {
    this.edit([{ shape: uuid(), state }]);
  }

  edit(edits: Edit[]): void {
    if (!edits.length || this.refuseInPast()) return;
    this.redoable.length = 0;
    const changes = edits.map(({ shape, state, piece_of }) => {
      // If another's edit arrived in mid-drag, the newest revision is not the one that was dragged.
      const seen = state?.id === shape ? state : this.shapes.get(shape);
      return { shape, state, piece_of, base: seen?.revision ?? null };
    });
    this.send(changes, this.undoable);
  }

  undo(): void {
    this.reverse(this.undoable, this.redoable);
  }

  redo(): void {
    this.reverse(this.redoable, this.undoable);
  }

  /** Shows an earlier state instead of the present one, until it is called with null. */
  showPast(shapes: Shape[] | null): void {
    this.past = shapes && new Map(shapes.map((shape) => [shape.id, shape]));
    this.touch();
  }

  private refuseInPast(): boolean {
    if (this.past) toast("This is an earlier state. Restore it, or go back to now, before you edit.");
    return this.past !== null;
  }

  private reverse(from: Reversal[], to: Reversal[]): void {
    const reversal = this.refuseInPast() ? undefined : from.pop();
    if (!reversal) return;
    // The base is our own version, so that what others did since then is a conflict and is kept.
    const changes = reversal.before.map(({ shape, was }) => {
      let base = reversal.of;
      for (let later: string | undefined = base; later; later = this.restoredAs.get(`${shape} ${base}`))
        base = later;
      return { shape, base, state: was ?? null };
    });
    const id = this.send(changes, to);
    for (const { shape, was } of reversal.before)
      if (was) this.restoredAs.set(`${shape} ${was.revision}`, id);
  }

  /** Undo must take our copy away again, and never add a second copy of the shape as it was before. */
  private followCopies(id: string | undefined, conflicts: Conflict[]): void {
    const copies = new Map(conflicts.map(({ shape, copy }) => [shape, copy]));
    const queued = new Set(this.outbox.pending.map(({ id }) => id));
    this.amendHistory((of, entry) => {
      const copy = copies.get(entry.shape);
      if (copy === undefined || copy === entry.shape) return [entry];
      if (of === id) return copy ? [{ shape: copy, was: undefined }] : [];
      return [copy && queued.has(of) ? { ...entry, shape: copy } : entry];
    });
  }

  private amendHistory(amend: (of: string, entry: Reversal["before"][0]) => Reversal["before"]): void {
    for (const history of [this.undoable, this.redoable]) {
      for (const each of history) each.before = each.before.flatMap((entry) => amend(each.of, entry));
      history.splice(0, history.length, ...history.filter(({ before }) => before.length));
    }
  }

  private send(changes: Change[], history: Reversal[]): string {
    const id = uuid();
    history.push({ of: id, before: changes.map(({ shape }) => ({ shape, was: this.shapes.get(shape) })) });
    this.outbox.send({ id, changes: changes.map((c) => ({ ...c, state: c.state && stateOf(c.state) })) });
    return id;
  }

  private receive({ sequence, shapes }: Applied, isOurs: boolean): void {
    if (sequence <= this.sequence) return;
    const isNext = sequence === this.sequence + 1;
    // Our own shapes stay on the screen while the gap before them is fetched.
    if (shapes && (isNext || isOurs)) this.accept(shapes);
    if (shapes && isNext) this.sequence = sequence;
    else this.catchUp();
  }

  private catchUp(): void {
    this.catchingUp = this.catchingUp.then(async () => {
      try {
        const url = `/api/slides/${this.slide}/shapes/?after=${this.sequence}`;
        const { sequence, shapes } = await api<Required<Applied>>("GET", url);
        if (sequence < this.sequence) return;
        this.sequence = sequence;
        if (shapes.length) this.accept(shapes);
      } catch {
        clearTimeout(this.retry);
        this.retry = setTimeout(() => this.catchUp(), 3000);
      }
    });
  }

  private accept(shapes: Shape[]): void {
    for (const shape of shapes) {
      this.stacks.set(shape.id, shape.stack);
      if (shape.deleted) this.confirmed.delete(shape.id);
      else this.confirmed.set(shape.id, shape);
    }
    this.touch();
  }

  private touch(): void {
    this.merged = null;
    this.changed.emit();
  }
}
