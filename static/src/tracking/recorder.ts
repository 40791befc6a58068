import { api } from "../lib/api";
import { find, uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import type { Stage } from "../viewer/stage";

interface Batch {
  id: string;
  slide: string;
  visit: number;
  events: number[][];
}

// Well under the rest that makes a view on the server, so that a movement never looks like one.
const SAMPLE_MS = 100;
const SEND_MS = 5000;

const round = (value: number) => Math.round(value * 100) / 100;

/** Records where the slide stands and whether the tab is visible. */
export class Recorder {
  readonly outbox: Outbox<Batch, void>;
  private readonly url: string;
  private readonly visit = Math.round(performance.timeOrigin);
  private events: number[][] = [];
  private last: number[] = [];
  private movedAt = 0;
  private sampler = 0;
  private recording = false;

  constructor(
    private readonly stage: Stage,
    track: string,
  ) {
    this.url = `/api/tracks/${track}/events/`;
    this.outbox = new Outbox(this.url);
    void stage.opened.then(() => this.start());
  }

  /** Closes the view in progress and sends everything. */
  flush(): Promise<void> {
    this.record(performance.now());
    this.send();
    return this.outbox.flush();
  }

  stop(): void {
    this.recording = false;
  }

  private start(): void {
    this.recording = true;
    find("#recording").hidden = false;
    this.record(performance.now());
    this.stage.moved.on(() => {
      this.movedAt = performance.now();
      if (this.sampler) return;
      this.recordIfMoved();
      this.sampler = setTimeout(() => {
        this.sampler = 0;
        this.recordIfMoved();
      }, SAMPLE_MS);
    });
    setInterval(() => this.send(), SEND_MS);
    // Also the last event that a closing tab reliably gets.
    document.addEventListener("visibilitychange", () => {
      this.record(performance.now());
      const batch = this.send();
      if (batch && document.hidden) api("POST", this.url, batch, { keepalive: true }).catch(() => {});
    });
  }

  private position(): number[] {
    const { x, y, scale, rotation, flipped } = this.stage.view();
    const size = this.stage.screenSize;
    return [x, y, size.x / scale, size.y / scale, rotation, Number(flipped), size.x, devicePixelRatio].map(
      round,
    );
  }

  private recordIfMoved(): void {
    if (this.position().join() !== this.last.join()) this.record(this.movedAt);
  }

  private record(time: number): void {
    if (!this.recording) return;
    this.last = this.position();
    this.events.push([round(time), ...this.last, Number(!document.hidden)]);
  }

  private send(): Batch | null {
    if (!this.events.length) return null;
    const batch = { id: uuid(), slide: this.stage.image.id, visit: this.visit, events: this.events };
    this.events = [];
    this.outbox.send(batch);
    return batch;
  }
}
