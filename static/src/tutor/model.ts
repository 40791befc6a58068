import { find } from "../lib/dom";
import { Overlays } from "../viewer/overlays";
import type { Stage } from "../viewer/stage";
import type { Attempt } from "./attempt";

export const predictionSwitch = () => find<HTMLInputElement>("#overlays [type=checkbox]");

/** The Model section: overlays that say on the slide that they are predictions, and their classes in words. */
export class ModelSection {
  private readonly overlays: Overlays;

  constructor(stage: Stage) {
    this.overlays = new Overlays(stage);
    find("#overlays").addEventListener("change", () => this.explain());
  }

  /** Without any, all of the slide's. */
  async show(given?: Attempt["tissue"][string]): Promise<void> {
    await (given ? this.overlays.show(given) : this.overlays.refresh());
    find("#model").hidden = false;
    this.explain();
  }

  private explain(): void {
    const hasAny = !find("#overlays").hidden;
    const names = [...document.querySelectorAll("#overlays .legend li")].map((item) => item.textContent);
    const rows = [...document.querySelectorAll<HTMLElement>("[data-tissue]")];
    for (const row of rows) row.hidden = !names.includes(row.dataset.tissue ?? "");
    find("#tissues").hidden = rows.every((row) => row.hidden);
    find("#about-heatmap").hidden = !document.querySelector("#overlays .colour-scale");
    find("#no-prediction").hidden = hasAny;
    find("#about-prediction").hidden = !hasAny;
    find("#predicted").hidden = !hasAny || !predictionSwitch().checked;
  }
}
