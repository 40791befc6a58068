import { ApiError, api } from "../lib/api";
import { find, h, swatch } from "../lib/dom";
import { bindKey } from "../viewer/keys";
import type { Bench } from "./bench";
import { LiveLayer, type LiveReply } from "./live-layer";
import { addWhereNext } from "./live-next";

type Parts = Pick<Bench, "stage" | "store" | "socket">;

const SETTLE_MS = 120;
const RETRY_MS = 3000;
const SWITCH = `live-learning ${document.body.dataset.project}`;

/** The switch of inference/_live.html. One request is on its way at a time, and the last sees the latest state. */
class LivePanel {
  private readonly panel = find("#live");
  private readonly toggle = find<HTMLInputElement>("[role=switch]", this.panel);
  private readonly opacity = find<HTMLInputElement>("[type=range]", this.panel);
  private readonly status = find("#live-status");
  private readonly notice = h("div", { className: "stage-corner", id: "live-notice", hidden: true });
  private readonly layer: LiveLayer;
  private reply: LiveReply | null = null;
  private isAsking = false;
  private isStale = false;
  private timer = 0;

  constructor(private readonly bench: Parts) {
    const { stage, store, socket } = bench;
    this.layer = new LiveLayer(stage, () => this.alpha);
    stage.element.after(this.notice);
    bindKey("Z", "Switch live learning on or off", () => this.toggle.click());
    this.toggle.addEventListener("change", () => this.switched());
    this.opacity.addEventListener("input", () => this.show());
    stage.moved.on(() => this.refreshIn(SETTLE_MS));
    store.outbox.confirmed.on(() => this.refresh());
    socket.received.on(({ type }) => type === "operation" && this.refresh());
    socket.opened.on(() => this.refresh());
    // Marks may have been made on other slides meanwhile.
    addEventListener("focus", () => this.refresh());
    this.toggle.checked = sessionStorage.getItem(SWITCH) === "true";
    void stage.opened.then(() => this.switched());
  }

  private get alpha(): number {
    return this.toggle.checked && this.reply?.classes.length ? this.opacity.valueAsNumber / 100 : 0;
  }

  private switched(): void {
    sessionStorage.setItem(SWITCH, String(this.toggle.checked));
    this.reply = null;
    this.layer.clear();
    this.status.textContent = "Starting…";
    this.show();
    void this.refresh();
  }

  private refreshIn(delay: number): void {
    clearTimeout(this.timer);
    if (this.toggle.checked) this.timer = setTimeout(() => this.refresh(), delay);
  }

  private async refresh(): Promise<void> {
    this.isStale = true;
    if (this.isAsking || !this.toggle.checked) return;
    this.isAsking = true;
    this.panel.dataset.busy = "true";
    try {
      while (this.isStale && this.toggle.checked) await this.ask();
    } catch (error) {
      // What is on the screen may no longer follow the marks.
      this.reply = null;
      this.layer.clear();
      this.show();
      this.status.textContent = (error as Error).message;
      if (error instanceof ApiError && (error.status === 0 || error.status >= 500)) this.refreshIn(RETRY_MS);
    }
    this.isAsking = false;
    this.panel.dataset.busy = "false";
  }

  private async ask(): Promise<void> {
    this.isStale = false;
    const { box, version, have } = this.layer;
    const url = `/api/slides/${this.bench.stage.image.id}/live/`;
    const reply = await api<LiveReply>("POST", url, { box, version, have });
    await this.layer.take(reply);
    this.isStale ||= reply.learning || reply.tiles_to_come > 0;
    this.reply = reply;
    if (this.status.textContent !== reply.status) this.status.textContent = reply.status;
    this.panel.dataset.version = reply.version;
    find(".badge", this.panel).hidden = !reply.synthetic;
    const coloured = reply.classes.filter(({ background }) => !background);
    find(".legend", this.panel).replaceChildren(
      ...coloured.map(({ name, colour }) => h("li", {}, swatch(colour), name)),
    );
    this.show();
  }

  private show(): void {
    const { stage } = this.bench;
    const title = `Live prediction${this.reply?.synthetic ? ", trained on synthetic slides" : ""}`;
    find("#live-details").hidden = !this.toggle.checked;
    find("#live-looks").hidden = !this.reply?.classes.length;
    this.notice.hidden = !this.alpha;
    this.notice.textContent = `${title}${this.reply?.tiles_to_come ? ": filling in…" : ""}`;
    stage.captions.set("live", this.alpha ? title : "");
    if (this.alpha) stage.element.dataset.prediction = "live-now";
    else delete stage.element.dataset.prediction;
    this.layer.repaint();
  }
}

/** Call it before any other layer is added, so that the prediction lies under the marks. */
export function addLiveLearning(bench: Parts): void {
  new LivePanel(bench);
  addWhereNext(bench);
}
