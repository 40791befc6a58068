import { api } from "../lib/api";
import { find, uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import { showProblem } from "../lib/toast";
import type { Stage } from "../viewer/stage";
import { EventLog, type Position } from "./log";

interface Batch {
  id: string;
  slide: string;
  visit: number;
  origin: number;
  events: number[][];
}

interface Receipt {
  now: number;
  closed: boolean;
}

const SEND_MS = 5000;
// The server counts no more of a view than this, so a slide that is left alone stops reporting.
const IDLE_MS = 60_000;

// The server's time when `performance.now()` read zero. Never too late, so no viewing before an answer is cut.
let origin = Date.parse(document.body.dataset.madeAt ?? "") - performance.now();

/**
 * Records where the reader sends the slide, and whether the tab is visible.
 * The frames of the animation that follows are left out, so the log is the same on a slow computer.
 */
export class Recorder {
  readonly outbox: Outbox<Batch, Receipt>;
  private readonly visit = Math.floor(Math.random() * 2 ** 52);
  private readonly log = new EventLog();
  private state: "waiting" | "recording" | "stopped" = "waiting";
  private activeAt = 0;
  private timer = 0;

  constructor(
    private readonly stage: Stage,
    track: string,
    private readonly url = `/api/tracks/${track}/events/`,
  ) {
    this.outbox = new Outbox(url);
    this.outbox.confirmed.on(({ now, closed }) => {
      origin = Math.max(origin, now - performance.now());
      if (closed) this.stop();
    });
    this.outbox.refused.on(showProblem);
    void stage.opened.then(() => this.state === "waiting" && this.start());
  }

  /** Closes the view in progress and sends everything. */
  flush(): Promise<void> {
    this.record();
    this.send();
    return this.outbox.flush();
  }

  stop(): void {
    if (this.state === "recording") find("#recording").hidden = true;
    this.record(false);
    this.send();
    this.state = "stopped";
    clearInterval(this.timer);
  }

  private start(): void {
    this.state = "recording";
    find("#recording").hidden = false;
    this.noteActivity();
    const noteMove = () => this.log.differsFrom(this.position()) && this.noteActivity();
    // One command may zoom and then pan.
    for (const name of ["pan", "zoom", "rotate"] as const) {
      this.stage.viewer.addHandler(name, () => queueMicrotask(noteMove));
    }
    this.stage.moved.on(() => queueMicrotask(noteMove));
    this.timer = setInterval(() => {
      // So that a crash loses only the last seconds of a view.
      if (!document.hidden && performance.now() - this.activeAt < IDLE_MS + SEND_MS) this.record();
      this.send();
    }, SEND_MS);
    document.addEventListener("visibilitychange", () =>
      document.hidden ? this.leave() : this.noteActivity(),
    );
    addEventListener("pagehide", () => document.hidden || this.leave());
  }

  /** The page may never run again. The outbox keeps a copy in case this request is lost too. */
  private leave(): void {
    this.record(false);
    const batch = this.send();
    if (batch) api("POST", this.url, batch, { keepalive: true }).catch(() => {});
  }

  private position(): Position {
    const { x, y, scale, rotation, flipped } = this.stage.view(true);
    const size = this.stage.screenSize;
    return [x, y, size.x / scale, size.y / scale, rotation, Number(flipped), size.x, devicePixelRatio];
  }

  private noteActivity(): void {
    this.activeAt = performance.now();
    this.record();
  }

  private record(visible = !document.hidden): void {
    if (this.state === "recording") this.log.add(performance.now(), this.position(), visible);
  }

  private send(): Batch | null {
    const events = this.log.take();
    if (!events.length) return null;
    const batch = { id: uuid(), slide: this.stage.image.id, visit: this.visit, origin, events };
    this.outbox.send(batch);
    return batch;
  }
}

/** In the workbench, whose page says so only where the project has turned it on. */
export function recordOrdinaryViewing(stage: Stage): void {
  const url = document.querySelector<HTMLElement>("[data-record-to]")?.dataset.recordTo;
  if (url) new Recorder(stage, "", url);
}
