// The models' calls in the Diagnose tab, with what they rest on.
import { api } from "../lib/api";
import { find, h } from "../lib/dom";
import { isActive, type Job, jobFeed } from "../lib/jobs";
import { onPress, showProblem } from "../lib/toast";
import { paintDashes } from "../marks/highlights";
import { type Layer, legendOf, type Overlays, predictionsUrl } from "../viewer/overlays";
import type { Stage } from "../viewer/stage";
import { bars, percent, type Share, type Similar, similarCases, strip } from "./evidence-parts";

/** Left, top, right and bottom. */
type Box = [number, number, number, number];

interface Card {
  kind: string;
  title: string;
  report_url: string;
  synthetic: boolean;
  can_predict: boolean;
  call: string | null;
  probabilities: Share[];
  doubts: string[];
  notes: string[];
  slices: { number: number; box: Box; probabilities: Share[] }[];
  regions: { box: Box; text: string }[];
  layers: Layer[];
  similar: Similar[] | null;
}

const button = (text: string) => h("button", { className: "quiet small" }, text);

class Evidence {
  private readonly panel = find("#evidence");
  private readonly repaint: () => void;
  private framed: Box | undefined;
  private shown = "";
  private asked = 0;
  private overlayWatchers: (() => void)[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly overlays: Overlays,
  ) {
    this.repaint = stage.addLayer((context, pixel) => {
      if (!this.framed) return;
      const [left, top, right, bottom] = this.framed;
      const frame = new Path2D();
      frame.rect(left, top, right - left, bottom - top);
      paintDashes(context, 1.5 * pixel, frame);
    });
    overlays.changed.on(() => {
      for (const watch of this.overlayWatchers) watch();
    });
  }

  async refresh(): Promise<void> {
    const turn = ++this.asked;
    const { models } = await api<{ models: Card[] }>("GET", `/api/slides/${this.stage.image.id}/evidence/`);
    // Redrawing the same would lose the user's place among the regions.
    if (turn !== this.asked || JSON.stringify(models) === this.shown) return;
    this.shown = JSON.stringify(models);
    this.overlayWatchers = [];
    this.panel.replaceChildren(...models.map((card) => this.card(card)));
    this.frame(undefined);
  }

  frame(box: Box | undefined): void {
    this.framed = box;
    this.repaint();
  }

  private visit([left, top, right, bottom]: Box, margin: number): void {
    const [width, height] = [right - left, bottom - top];
    const size = 1 + 2 * margin;
    this.stage.fit(false, [left - margin * width, top - margin * height, size * width, size * height]);
  }

  private card(card: Card): HTMLElement {
    const uncertain = card.doubts.length > 0;
    return h(
      "section",
      { ariaLabel: card.title },
      h("h2", {}, "Model: ", h("a", { href: card.report_url }, card.title)),
      card.synthetic &&
        h("p", {}, h("span", { className: "badge synthetic" }, "Trained on synthetic slides")),
      card.call && h("p", { className: "call" }, h("strong", {}, card.call)),
      uncertain && h("p", { className: "doubt" }, h("strong", {}, "Uncertain. "), card.doubts.join(" ")),
      bars(card.probabilities),
      ...card.notes.map((note) => h("p", { className: "muted" }, note)),
      card.can_predict && this.predictor(card),
      ...(card.slices.length > 1 ? card.slices.map((slice) => this.slice(slice)) : []),
      card.layers.length > 0 && this.maps(card.layers),
      card.regions.length > 0 && this.tour(card.regions),
      card.similar && similarCases(card.similar),
    );
  }

  private predictor({ kind }: Card): HTMLElement {
    const [start, status] = [button("Ask the model"), h("small", { role: "status" })];
    onPress(start, async () => {
      const { id } = await api<Job>("POST", predictionsUrl(this.stage), { kind });
      jobFeed().changed.on((job) => {
        if (job.id === id) status.textContent = isActive(job) ? job.status : job.error;
      });
      await jobFeed().outcome(id);
      await this.refresh();
    });
    return h("div", { className: "row" }, start, status);
  }

  private slice({ number, box, probabilities }: Card["slices"][number]): HTMLElement {
    const top = probabilities.reduce((best, each) => (each.value > best.value ? each : best));
    const onclick = () => {
      this.frame(undefined);
      this.visit(box, 0.02);
    };
    const text = h("span", {}, `Slice ${number}: ${top.name}`);
    return h("button", { className: "quiet slice", onclick }, text, percent(top.value), strip(probabilities));
  }

  private maps(layers: Layer[]): HTMLElement {
    const legend = h("ul", { className: "legend", ariaLabel: "Colours of the map" });
    const switches = layers.map((layer) => {
      const box = h("input", { type: "checkbox", role: "switch" });
      box.onchange = () => this.overlays.toggle(layer).catch(showProblem);
      return { layer, box };
    });
    const watch = () => {
      const showing = layers.find(({ dzi_url }) => dzi_url === this.overlays.showing?.dzi_url);
      for (const { layer, box } of switches) box.checked = layer === showing;
      legend.replaceChildren(...(showing ? legendOf(showing) : []));
    };
    this.overlayWatchers.push(watch);
    watch();
    const labels = switches.map(({ layer, box }) => h("label", {}, box, layer.title));
    return h("div", { className: "maps" }, ...labels, legend);
  }

  private tour(regions: Card["regions"]): HTMLElement {
    const [next, back] = [button("Most influential region"), button("Back")];
    const place = h("small", { role: "status" });
    let at = -1;
    const step = (by: number) => {
      at = (at + by + regions.length) % regions.length;
      const { box, text } = regions[at] as Card["regions"][number];
      this.frame(box);
      this.visit(box, 0.5);
      next.textContent = "Next region";
      back.hidden = false;
      place.textContent = `${at + 1} of ${regions.length} ${text}`;
    };
    back.hidden = true;
    next.onclick = () => step(1);
    back.onclick = () => step(-1);
    return h("div", { className: "row" }, next, back, place);
  }
}

/** Nothing is fetched until the tab is opened, since the search for similar cases reads the whole project. */
export function addEvidence(stage: Stage, overlays: Overlays): void {
  const [evidence, tab] = [new Evidence(stage, overlays), find("#tab-diagnose")];
  const refresh = () => (tab.hidden ? evidence.frame(undefined) : void evidence.refresh().catch(showProblem));
  new MutationObserver(refresh).observe(tab, { attributeFilter: ["hidden"] });
  jobFeed().ended.on(({ kind }) => /^inference\.(train|predict)$/.test(kind) && refresh());
  refresh();
}
