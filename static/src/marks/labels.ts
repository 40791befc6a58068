import { find, h, swatch } from "../lib/dom";
import { Signal } from "../lib/signal";
import { bindKey, explainKey } from "../viewer/keys";
import type { ShapeStore } from "./store";

export interface Label {
  id: string;
  code: string;
  name: string;
  colour: string;
  kind: "area" | "point";
}

/** The list of labels, one of which is in hand. */
export class LabelPanel {
  readonly chosen = new Signal();
  readonly byId: Map<string | null, Label>;
  current: Label;
  private readonly buttons = new Map<Label, HTMLButtonElement>();

  constructor(labels: Label[], store: ShapeStore) {
    this.byId = new Map(labels.map((label) => [label.id, label]));
    this.current = labels.find(({ code }) => code === "EP") ?? (labels[0] as Label);
    labels.forEach((label, index) => {
      const key = index < 10 ? String((index + 1) % 10) : "";
      const choose = () => this.choose(label);
      const parts = [swatch(label.colour), h("span", {}, label.name), h("output"), key && h("kbd", {}, key)];
      this.buttons.set(label, h("button", { className: label.kind, onclick: choose }, ...parts));
      if (key) bindKey(key, null, choose);
    });
    explainKey("1 … 0", "Choose a label");
    find("#labels").append(...this.buttons.values());
    this.choose(this.current);
    store.changed.on(() => {
      const byLabel = Map.groupBy(store.shapes.values(), (shape) => shape.label);
      for (const [label, button] of this.buttons) {
        find("output", button).textContent = String(byLabel.get(label.id)?.length ?? "");
      }
    });
  }

  private choose(label: Label): void {
    this.current = label;
    for (const [other, button] of this.buttons) button.ariaPressed = String(other === label);
    this.chosen.emit();
  }
}
