import { h } from "../lib/dom";
import { Signal } from "../lib/signal";
import { outline, PATH_COLOUR, windowOf } from "../viewer/paths";
import { formatObjective } from "../viewer/scale";
import type { Point, Stage } from "../viewer/stage";

/** What `studies.tracks.views_of` gives. */
export interface RecordedView extends Point {
  slide: string;
  start: number;
  seconds: number;
  width: number;
  height: number;
  rotation: number;
  flipped: number;
  zoom: number | null;
}

const SPEEDS = [1, 2, 4, 8];

function clock(seconds: number): string {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** Plays views on the stages of their slides. Put `controls` on the page once the stages have opened. */
export class Replay {
  readonly controls: HTMLElement;
  /** The stage of each view, as it is reached. */
  readonly reached = new Signal<Stage>();
  private readonly button = h("button", { onclick: () => this.toggle() });
  private readonly slider = h("input", { type: "range", step: "any", value: "0", ariaLabel: "Time" });
  private readonly speed = h("select", { className: "small", ariaLabel: "Speed" });
  private readonly follow = h("input", { type: "checkbox", role: "switch", checked: true });
  private readonly readout = h("output");
  private readonly repaints: (() => void)[];
  private readonly total: number;
  private time = 0;
  private index = -1;
  private frame = 0;

  constructor(
    private readonly stages: Stage[],
    private readonly views: RecordedView[],
  ) {
    const last = views.at(-1);
    this.total = last ? last.start + last.seconds : 0;
    this.slider.max = String(this.total);
    this.slider.addEventListener("input", () => this.seek(this.slider.valueAsNumber));
    this.speed.append(...SPEEDS.map((speed) => new Option(`Speed ${speed}`, String(speed))));
    this.follow.addEventListener("change", () => {
      if (this.follow.checked) this.show(false);
      else for (const stage of stages) stage.fit();
    });
    this.repaints = stages.map((stage) =>
      stage.addLayer((context, pixel) => this.paint(stage, context, pixel)),
    );
    const follow = h("label", {}, this.follow, "Follow");
    this.controls = h(
      "div",
      { className: "replay" },
      this.button,
      this.slider,
      this.readout,
      this.speed,
      follow,
    );
    this.pause();
    this.seek(0);
  }

  seek(seconds: number, immediately = true): void {
    this.time = Math.min(Math.max(seconds, 0), this.total);
    this.slider.valueAsNumber = this.time;
    const next = this.views.findIndex((view) => view.start > this.time);
    const index = (next < 0 ? this.views.length : next) - 1;
    const zoom = this.views[index]?.zoom;
    this.readout.value = `${clock(this.time)} / ${clock(this.total)}${zoom ? ` · ${formatObjective(zoom)}` : ""}`;
    if (index === this.index) return;
    this.index = index;
    this.show(immediately);
  }

  /** Goes forward or back by a number of views. */
  step(by: number): void {
    const view = this.views[this.index + by];
    this.pause();
    if (view) this.seek(view.start, false);
  }

  toggle(): void {
    if (this.frame) {
      this.pause();
      return;
    }
    if (this.time >= this.total) this.seek(0);
    Object.assign(this.button, { className: "icon icon-pause", ariaLabel: "Pause" });
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      // A hidden tab gets no frames, and should not jump ahead when it returns.
      this.seek(this.time + Math.min(0.5, (now - before) / 1000) * Number(this.speed.value), false);
      before = now;
      if (this.time < this.total) this.frame = requestAnimationFrame(advance);
      else this.pause();
    };
    advance();
  }

  pause(): void {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    Object.assign(this.button, { className: "icon icon-play", ariaLabel: "Play" });
  }

  private show(immediately: boolean): void {
    const view = this.views[this.index];
    const stage = this.stages.find(({ image }) => image.id === view?.slide);
    if (!view || !stage) return;
    this.reached.emit(stage);
    const { x, y, width, height, rotation, flipped } = view;
    const scale = Math.min(stage.screenSize.x / width, stage.screenSize.y / height);
    if (this.follow.checked) stage.show({ x, y, scale, rotation, flipped: Boolean(flipped) }, immediately);
    for (const repaint of this.repaints) repaint();
  }

  /** The reader's window, and without following, the way that they have come. */
  private paint(stage: Stage, context: CanvasRenderingContext2D, pixel: number): void {
    const view = this.views[this.index];
    if (view?.slide !== stage.image.id) return;
    outline(context, windowOf(view), PATH_COLOUR, 2 * pixel);
    if (this.follow.checked) return;
    const trail = new Path2D();
    for (const { slide, x, y } of this.views.slice(0, this.index + 1))
      if (slide === view.slide) trail.lineTo(x, y);
    outline(context, trail, PATH_COLOUR, 1.5 * pixel);
  }
}
