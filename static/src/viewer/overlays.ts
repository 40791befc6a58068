import type OpenSeadragon from "openseadragon";
import { api } from "../lib/api";
import { find, h, swatch } from "../lib/dom";
import { Signal } from "../lib/signal";
import { bindKey } from "./keys";
import type { Stage } from "./stage";

export interface Layer {
  title: string;
  dzi_url: string;
  width: number;
  legend: { name: string; colour: string }[];
  continuous: boolean;
}

interface Overlay {
  id: string;
  title: string;
  synthetic: boolean;
  on_request?: boolean;
  layers: Layer[];
}

export interface Predictions {
  can_predict: boolean;
  overlays: Overlay[];
  unfinished: Overlay[];
}

export const predictionsUrl = ({ image }: Stage) => `/api/slides/${image.id}/predictions/`;

export function legendOf({ legend, continuous }: Layer): HTMLElement[] {
  if (!continuous) return legend.map(({ name, colour }) => h("li", {}, swatch(colour), name));
  const bar = h("div");
  bar.style.background = `linear-gradient(to right, ${legend.map(({ colour }) => colour)})`;
  const names = legend.filter(({ name }) => name).map(({ name }) => h("span", {}, name));
  return [h("li", { className: "colour-scale" }, bar, ...names)];
}

/** Keeps the choice if it is still on offer, and leaves an open list alone if nothing has changed. */
function offer(select: HTMLSelectElement, titles: string[]): void {
  if (titles.join("\n") === [...select.options].map(({ value }) => value).join("\n")) return;
  const chosen = select.value;
  select.replaceChildren(...titles.map((value) => h("option", { value, selected: value === chosen }, value)));
}

/** A model's prediction over the slide, with the controls of viewer/_overlays.html. */
export class Overlays {
  readonly changed = new Signal();
  private readonly panel = find("#overlays");
  private readonly version = find<HTMLSelectElement>("[name=version]", this.panel);
  private readonly view = find<HTMLSelectElement>("[name=layer]", this.panel);
  private readonly visible = find<HTMLInputElement>("[type=checkbox]", this.panel);
  private readonly opacity = find<HTMLInputElement>("[type=range]", this.panel);
  private overlays: Overlay[] = [];
  private wanted: Layer | undefined;
  private shown: OpenSeadragon.TiledImage | undefined;

  /** If `discreet`, overlays that are `on_request` come last, and never show by themselves. */
  constructor(
    private readonly stage: Stage,
    private readonly discreet = false,
  ) {
    for (const select of [this.version, this.view]) select.addEventListener("change", () => this.display());
    this.panel.addEventListener("input", () => this.fade());
    bindKey("P", "Show or hide the prediction", () => this.visible.click());
  }

  private get alpha(): number {
    return this.visible.checked ? this.opacity.valueAsNumber / 100 : 0;
  }

  /** The layer that can be seen. */
  get showing(): Layer | undefined {
    return this.alpha ? this.wanted : undefined;
  }

  /** Turns to this layer, or hides it if it is showing. */
  async toggle({ dzi_url, title }: Layer): Promise<void> {
    const place = () =>
      this.overlays.findIndex(({ layers }) => layers.some((each) => each.dzi_url === dzi_url));
    if (place() < 0) await this.refresh();
    this.visible.checked = this.showing?.dzi_url !== dzi_url;
    this.opacity.valueAsNumber ||= Number(this.opacity.defaultValue);
    this.version.selectedIndex = place();
    offer(this.view, this.overlays[place()]?.layers.map((each) => each.title) ?? []);
    this.view.value = title;
    this.display();
  }

  /** Fetches the slide's predictions, and shows the finished ones. */
  async refresh(url = predictionsUrl(this.stage)): Promise<Predictions> {
    const found = await api<Predictions>("GET", url);
    await this.show(found.overlays);
    return found;
  }

  /** Offers these, and turns to the first if it is new. */
  async show(offered: Overlay[]): Promise<void> {
    await this.stage.opened;
    const waits = (overlay?: Overlay) => Number(Boolean(this.discreet && overlay?.on_request));
    const overlays = [...offered].sort((a, b) => waits(a) - waits(b));
    const isNew = !this.overlays.some(({ id }) => id === overlays[0]?.id);
    this.overlays = overlays;
    offer(
      this.version,
      overlays.map(({ title }) => title),
    );
    if (isNew) {
      this.version.selectedIndex = 0;
      this.visible.checked = !waits(overlays[0]);
    }
    this.display();
  }

  private fade(): void {
    this.shown?.setOpacity(this.alpha);
    const overlay = this.overlays[this.version.selectedIndex];
    const layer = this.wanted?.continuous ? `. ${this.wanted.title}` : "";
    const training = overlay?.synthetic ? ", trained on synthetic slides" : "";
    const caption = overlay && this.alpha ? `Prediction: ${overlay.title}${training}${layer}` : "";
    this.stage.captions.set("prediction", caption);
    this.changed.emit();
  }

  private display(): void {
    const overlay = this.overlays[this.version.selectedIndex];
    const layers = overlay?.layers ?? [];
    offer(
      this.view,
      layers.map(({ title }) => title),
    );
    const [before, layer] = [this.wanted, layers[this.view.selectedIndex]];
    this.panel.hidden = !layer;
    this.view.hidden = layers.length < 2;
    find(".badge", this.panel).hidden = !overlay?.synthetic;
    if (layer?.dzi_url !== before?.dzi_url) {
      this.wanted = layer;
      find(".legend", this.panel).replaceChildren(...(layer ? legendOf(layer) : []));
      // More of the same picture replaces it without a blink. Another must not stay under the new legend.
      const grows = before?.dzi_url.includes(`${overlay?.id}-first-`) && !layer?.continuous;
      if (!grows) this.swap(undefined);
      if (layer) this.load(layer);
    }
    this.fade();
  }

  private load(layer: Layer): void {
    const { viewer, image } = this.stage;
    viewer.addTiledImage({
      tileSource: layer.dzi_url,
      width: layer.width / image.width,
      opacity: 0,
      preload: true,
      success: (event) => {
        const { item } = event as unknown as { item: OpenSeadragon.TiledImage };
        const settle = () => (this.wanted === layer ? this.swap(item) : viewer.world.removeItem(item));
        if (this.shown) item.whenFullyLoaded(settle);
        else settle();
      },
    });
  }

  private swap(item: OpenSeadragon.TiledImage | undefined): void {
    if (this.shown) this.stage.viewer.world.removeItem(this.shown);
    this.shown = item;
    item?.setPreload(false);
    this.fade();
  }
}
