import { find, h } from "../lib/dom";
import { toast } from "../lib/toast";
import { type Editor, removeButton, type Stop } from "./content";

/** A view that is held this long becomes a stop. */
const REST_MS = 1000;
const SECONDS = { least: 2, usual: 4, most: 15 };

/** Records a tour as the teacher views the slide, and lets them caption and replay it. */
export class TourTab {
  private readonly record = find("#record");
  private readonly play = find<HTMLButtonElement>("#play");
  private readonly stops: Stop[];
  private isRecording = false;
  private timer = 0;
  /** The stop that the teacher is resting at, and since when. */
  private resting: { stop: Stop; since: number } | null = null;

  constructor(
    private readonly editor: Editor,
    private readonly mostStops: number,
  ) {
    this.stops = editor.content.tour;
    this.record.onclick = () => this.setRecording(!this.isRecording);
    this.play.onclick = () => (this.play.ariaPressed === "true" ? this.halt() : this.playFrom(0));
    find("#add-stop").onclick = () => this.add(this.here());
    editor.stage.moved.on(() => this.isRecording && this.moved());
    this.showAll();
  }

  halt(): void {
    this.setRecording(false);
  }

  private setRecording(isRecording: boolean): void {
    clearTimeout(this.timer);
    this.leave();
    this.isRecording = isRecording;
    this.record.textContent = isRecording ? "Stop recording" : "Record";
    this.record.classList.toggle("recording", isRecording);
    this.play.ariaPressed = "false";
    this.play.textContent = "Play";
    if (isRecording) this.moved();
  }

  private here(): Stop {
    const { stage } = this.editor;
    const { x, y, scale } = stage.view(true);
    const [width, height] = [stage.screenSize.x / scale, stage.screenSize.y / scale];
    return { slide: stage.image.id, x, y, width, height, seconds: SECONDS.usual, caption: "" };
  }

  private moved(): void {
    this.leave();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const [stop, last] = [this.here(), this.stops.at(-1)];
      if (last && isSameView(last, stop)) return;
      this.resting = { stop, since: performance.now() - REST_MS };
      this.add(stop);
    }, REST_MS);
  }

  private leave(): void {
    if (!this.resting) return;
    const seconds = Math.round((performance.now() - this.resting.since) / 1000);
    this.resting.stop.seconds = Math.min(SECONDS.most, Math.max(SECONDS.least, seconds));
    this.resting = null;
    this.editor.changed("tour");
  }

  private add(stop: Stop): void {
    if (this.stops.length >= this.mostStops) {
      toast(`A tour can have at most ${this.mostStops} stops.`);
      return;
    }
    this.stops.push(stop);
    this.editor.changed("tour");
    // The others stay as they are, since the teacher may be typing in one.
    const row = this.rowOf(stop, this.stops.length - 1);
    find("#stops").append(row);
    row.scrollIntoView({ block: "nearest" });
    this.play.disabled = false;
  }

  private go({ x, y, width, height }: Stop): void {
    const { stage } = this.editor;
    stage.show({ x, y, scale: Math.min(stage.screenSize.x / width, stage.screenSize.y / height) });
  }

  private playFrom(start: number): void {
    this.halt();
    const at = this.stops.findIndex((stop, at) => at >= start && stop.slide === this.editor.stage.image.id);
    for (const [place, row] of [...find("#stops").children].entries()) row.ariaCurrent = String(place === at);
    const stop = this.stops[at];
    if (!stop) return;
    this.play.ariaPressed = "true";
    this.play.textContent = "Stop";
    this.go(stop);
    this.timer = setTimeout(() => this.playFrom(at + 1), 1000 * stop.seconds);
  }

  private showAll(): void {
    find("#stops").replaceChildren(...this.stops.map((stop, at) => this.rowOf(stop, at)));
    this.play.disabled = !this.stops.length;
  }

  private rowOf(stop: Stop, at: number): HTMLElement {
    const name = `Stop ${at + 1}`;
    const caption = h("textarea", { value: stop.caption, rows: 2, maxLength: 1000, placeholder: "Caption" });
    caption.ariaLabel = `Caption of ${name}`;
    caption.oninput = () => {
      stop.caption = caption.value;
      this.editor.changed("tour");
    };
    const rearranged = (start: number, count: number, ...added: Stop[]) => {
      this.stops.splice(start, count, ...added);
      this.editor.changed("tour");
      this.showAll();
    };
    const place = this.editor.place(name, stop.slide, "tour", () => {
      this.halt();
      this.go(stop);
    });
    const before = this.stops[at - 1];
    const up = before && h("button", { className: "icon icon-arrow-up", ariaLabel: `Move ${name} up` });
    if (up) up.onclick = () => rearranged(at - 1, 2, stop, before);
    const remove = removeButton(name, () => rearranged(at, 1));
    return h("li", {}, h("div", { className: "line" }, place, up, remove), caption);
  }
}

/** A nudge of the slide is not a new place. */
function isSameView(a: Stop, b: Stop): boolean {
  const isNear = Math.hypot(a.x - b.x, a.y - b.y) < 0.05 * a.width;
  return a.slide === b.slide && isNear && Math.abs(a.width / b.width - 1) < 0.1;
}
