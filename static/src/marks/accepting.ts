// The tool that turns a region of the shown prediction into a mark.
import { api } from "../lib/api";
import { showProblem, toast } from "../lib/toast";
import type { Point, Stage } from "../viewer/stage";
import { hasArea } from "./edits";
import { originOf } from "./origins";
import type { Area } from "./polygons";
import { covers, type Sheet } from "./sheet";
import type { Drag, Tool } from "./tools";
import { endsOf } from "./vertices";

interface Region {
  label: string;
  geometry: Area;
  origin: string;
  cut: boolean;
}

const NONE_SHOWN = "No prediction is shown. Show one in the Model panel first.";

/** The name of the topmost tile layer that can be seen over the slide. */
function shownPrediction({ viewer: { world }, element }: Stage): string | undefined {
  const layers = Array.from({ length: world.getItemCount() }, (_, index) => world.getItemAt(index)).slice(1);
  const url = layers.findLast((layer) => layer.getOpacity() > 0)?.source.getTileUrl(0, 0, 0);
  return element.dataset.prediction ?? String(url).match(/([^/]+)_files\//)?.[1];
}

export class AcceptTool implements Tool {
  readonly hasBrush = false;
  private waiting = 0;

  constructor(private readonly sheet: Sheet) {}

  get isBusy(): boolean {
    return this.waiting > 0;
  }

  get hint(): string {
    return this.isBusy ? "Tracing the region…" : "Click a region of the prediction to make it a mark.";
  }

  preview(): void {}

  finish({ points, isClick }: Drag): void {
    const layer = shownPrediction(this.sheet.bench.stage);
    if (!layer) toast(NONE_SHOWN);
    else if (isClick) void this.accept(layer, endsOf(points)[0]);
  }

  private async accept(layer: string, at: Point): Promise<void> {
    const { stage, toolbox } = this.sheet.bench;
    this.waiting++;
    await api<Region>("POST", `/api/slides/${stage.image.id}/predicted-region/`, { layer, at })
      .then((region) => this.add(region, at))
      .catch(showProblem);
    this.waiting--;
    toolbox.refresh();
  }

  private add({ label, geometry, origin, cut }: Region, at: Point): void {
    const { store, selection, labels } = this.sheet.bench;
    const alike = [...store.shapes.values()].filter(
      (shape) => shape.label === label && originOf(shape) === origin,
    );
    const earlier = alike.filter(hasArea).find((shape) => covers(shape.geometry, at));
    labels.reveal(label);
    selection.set([earlier?.id ?? this.sheet.add({ kind: "mark", label, geometry, details: { origin } })]);
    if (earlier) toast("That region has been accepted already.");
    else if (cut) toast("The region is large, so only the part round your click was accepted.");
  }
}
