import type OpenSeadragon from "openseadragon";
import { api } from "../lib/api";
import { find, h, swatch } from "../lib/dom";
import { bindKey } from "./keys";
import type { Stage } from "./stage";

interface Overlay {
  id: string;
  title: string;
  synthetic: boolean;
  dzi_url: string;
  width: number;
  legend: { name: string; colour: string }[];
}

export interface Predictions {
  can_predict: boolean;
  overlays: Overlay[];
}

/** A model's prediction over the slide, with the controls of viewer/_overlays.html. */
export class Overlays {
  private readonly panel = find("#overlays");
  private readonly choice = find<HTMLSelectElement>("select", this.panel);
  private readonly visible = find<HTMLInputElement>("[type=checkbox]", this.panel);
  private readonly opacity = find<HTMLInputElement>("[type=range]", this.panel);
  private overlays: Overlay[] = [];
  private layer: OpenSeadragon.TiledImage | null = null;

  constructor(private readonly stage: Stage) {
    this.choice.addEventListener("change", () => this.display());
    this.panel.addEventListener("input", () => this.fade());
    bindKey("P", "Show or hide the prediction", () => this.visible.click());
  }

  private get alpha(): number {
    return this.visible.checked ? this.opacity.valueAsNumber / 100 : 0;
  }

  /** Fetches the slide's predictions, and shows the newest if it is new. */
  async refresh(url = `/api/slides/${this.stage.image.id}/predictions/`): Promise<Predictions> {
    const found = await api<Predictions>("GET", url);
    await this.stage.opened;
    if (found.overlays[0]?.id !== this.overlays[0]?.id) {
      this.overlays = found.overlays;
      this.choice.replaceChildren(...this.overlays.map(({ title }) => h("option", {}, title)));
      this.visible.checked = true;
      this.display();
    }
    return found;
  }

  private fade(): void {
    this.layer?.setOpacity(this.alpha);
    const overlay = this.overlays[this.choice.selectedIndex];
    const training = overlay?.synthetic ? ", trained on synthetic slides" : "";
    const caption = overlay && this.alpha ? `Prediction: ${overlay.title}${training}` : "";
    this.stage.captions.set("prediction", caption);
  }

  private display(): void {
    const overlay = this.overlays[this.choice.selectedIndex];
    this.panel.hidden = !overlay;
    if (!overlay) return;
    find(".badge", this.panel).hidden = !overlay.synthetic;
    const legend = overlay.legend.map(({ name, colour }) => h("li", {}, swatch(colour), name));
    find(".legend", this.panel).replaceChildren(...legend);
    const { viewer, image } = this.stage;
    viewer.addTiledImage({
      tileSource: overlay.dzi_url,
      width: overlay.width / image.width,
      opacity: this.alpha,
      success: (event) => {
        if (this.layer) viewer.world.removeItem(this.layer);
        this.layer = (event as unknown as { item: OpenSeadragon.TiledImage }).item;
        this.fade();
      },
    });
  }
}
