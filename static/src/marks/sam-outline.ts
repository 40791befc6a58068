// The tool that outlines a structure from a click or a box.
import { api } from "../lib/api";
import { showProblem, toast } from "../lib/toast";
import type { Point } from "../viewer/stage";
import { paintHandle } from "./captions";
import type { Area } from "./polygons";
import { SamViews, type Square, sideToHold } from "./sam-views";
import { covers, type Sheet } from "./sheet";
import { boxOf, type Draft, type Drag, paintPreview, type Tool } from "./tools";
import { distance, endsOf } from "./vertices";

interface Prompt {
  view: Square;
  box: [Point, Point] | null;
  clicks: (Point & { inside: boolean })[];
}

interface Answer {
  geometry: Area | null;
  origin: string;
}

/** A prompt, and the outline that is on the screen for it: the one before, until its own has arrived. */
interface Step {
  prompt: Prompt;
  frame: ReturnType<typeof boxOf>;
  shown?: Answer;
  answered?: Promise<void>;
  isDone?: boolean;
}

const [INSIDE, OUTSIDE] = ["#fff", "#e5484d"];
const GROWTH = 1.3;

export class OutlineTool implements Tool {
  readonly hasBrush = false;
  private steps: Step[] = [];
  /** Kept with Enter before their outline had arrived. */
  private readonly kept = new Set<Step>();
  private queue = Promise.resolve();
  private readonly views: SamViews;

  constructor(private readonly sheet: Sheet) {
    const { stage, toolbox } = sheet.bench;
    // Encoding takes seconds, for which the clicks on an unfinished outline would have to wait.
    const isWanted = () => toolbox.tool === this && !this.steps.length;
    this.views = new SamViews(stage, isWanted, () => toolbox.refresh());
    toolbox.addUnderlay((context, pixel) => {
      for (const step of this.kept) this.paint(context, pixel, step);
    });
  }

  get isBusy(): boolean {
    const last = this.steps.at(-1);
    return last ? !last.isDone : this.kept.size > 0 || !(this.views.isReady || this.views.hasFailed);
  }

  get hint(): string {
    const last = this.steps.at(-1);
    if (this.isBusy && !this.views.hasEverAnswered)
      return "Starting the outlining model. You can click already.";
    if (this.isBusy)
      return last || this.kept.size ? "Outlining…" : "Reading this view. You can click already.";
    if (!last) return "Click a nest or other structure, or drag a box round it.";
    return last.shown?.geometry
      ? "Click outside the outline to add, or inside to take away."
      : "Nothing was found there. Click again, or drag a box.";
  }

  taken(): void {
    this.sheet.bench.labels.suit("area");
    this.views.hasFailed = false;
    this.views.encodeAtRest();
  }

  draft(): Draft | null {
    const last = this.steps.at(-1);
    if (!last) return null;
    return {
      paint: (context, pixel) => this.paint(context, pixel, last),
      finish: () => this.keep(last),
      drop: () => this.setSteps([]),
      stepBack: () => this.setSteps(this.steps.slice(0, -1)),
    };
  }

  preview(context: CanvasRenderingContext2D, pixel: number, drag: Drag): void {
    const frame = this.frameOf(drag);
    if (frame) paintPreview(context, pixel, frame, INSIDE, false);
  }

  finish(drag: Drag): void {
    const [frame, ends, last] = [this.frameOf(drag), endsOf(drag.points), this.steps.at(-1)];
    if (frame) {
      this.push({ frame, prompt: { view: this.views.squareFor(ends), box: ends, clicks: [] } });
      return;
    }
    const [at] = ends;
    // The second half of a double click would take away what the first added.
    const latest = last?.prompt.clicks.at(-1);
    if (latest && distance(latest, at) < drag.reach) return;
    const outline = last?.shown?.geometry;
    const inside = !last || !(drag.alt || (outline && covers(outline, at)));
    const { view, box, clicks } = last?.prompt ?? { view: this.views.squareFor([at]), box: null, clicks: [] };
    const needed = sideToHold(view, [at]);
    const holding = needed < view.side ? view : { ...view, side: GROWTH * needed };
    const prompt = { view: holding, box, clicks: [...clicks, { ...at, inside }] };
    this.push({ prompt, frame: last?.frame ?? null, shown: last?.shown });
  }

  private frameOf(drag: Drag) {
    return drag.isClick ? null : boxOf(this.sheet.bench.stage, "rectangle", drag, false);
  }

  private push(step: Step): void {
    this.queue = step.answered = this.queue.then(() => this.ask(step));
    this.setSteps([...this.steps, step]);
  }

  private setSteps(steps: Step[]): void {
    this.steps = steps;
    this.views.encodeAtRest();
    this.sheet.bench.toolbox.refresh();
  }

  private async ask(step: Step): Promise<void> {
    if (!this.steps.includes(step) && !this.kept.has(step)) return;
    try {
      const url = `/api/slides/${this.sheet.bench.stage.image.id}/outline/`;
      step.shown = await api<Answer>("POST", url, step.prompt);
      step.isDone = true;
      this.views.remember(step.prompt.view);
      for (const later of this.steps) if (!later.isDone) later.shown = step.shown;
    } catch (error) {
      showProblem(error);
    }
    this.setSteps(this.steps.filter((other) => other !== step || step.isDone));
  }

  private keep(step: Step): void {
    const { labels } = this.sheet.bench;
    // Choosing a label for points changes the tool, which ends the draft.
    labels.suit("area");
    const label = labels.current.id;
    const add = () => {
      this.kept.delete(step);
      const { geometry, origin } = step.shown ?? {};
      if (geometry) this.sheet.add({ kind: "mark", label, geometry, details: { origin } });
      else if (step.isDone) toast("Nothing was found there, so nothing was kept.");
      this.sheet.bench.toolbox.refresh();
    };
    this.kept.add(step);
    this.setSteps([]);
    if (step.isDone) add();
    else void step.answered?.then(add);
  }

  private paint(context: CanvasRenderingContext2D, pixel: number, { shown, frame, prompt }: Step): void {
    if (shown?.geometry) paintPreview(context, pixel, shown.geometry, this.sheet.bench.labels.current.colour);
    if (frame) paintPreview(context, pixel / 2, frame, INSIDE, false);
    for (const click of prompt.clicks) {
      paintHandle(context, click, 4.5 * pixel, pixel, click.inside ? INSIDE : OUTSIDE);
    }
  }
}
