import { api } from "../lib/api";
import { find, h, swatch } from "../lib/dom";
import { Signal } from "../lib/signal";
import { bindButton, bindKey, explainKey } from "../viewer/keys";
import type { ShapeStore } from "./store";

export interface Label {
  id: string;
  code: string;
  name: string;
  colour: string;
  kind: "area" | "point";
  parent: string | null;
}

export type Display = "filled" | "outline" | "hidden";

const DISPLAYS = {
  filled: { icon: "icon-eye", text: "filled", next: "outline" },
  outline: { icon: "icon-circle-dashed", text: "as outlines", next: "hidden" },
  hidden: { icon: "icon-eye-off", text: "hidden", next: "filled" },
} as const;
export const NUMBER_KEYS = [..."1234567890"];

interface Looks {
  each: Record<string, Display>;
  allHidden?: boolean;
  allOutlined?: boolean;
}

/** The list of labels: which one is in hand, and how each is shown. */
export class LabelPanel {
  readonly chosen = new Signal();
  /** A label was hidden, shown, recoloured or added. */
  readonly displayChanged = new Signal();
  /** In the project's order. */
  readonly byId = new Map<string | null, Label>();
  current: Label;
  private readonly lastOfKind = new Map<Label["kind"], string>();
  private readonly rows = new Map<string, HTMLElement>();
  private readonly storageKey = `label-looks ${document.body.dataset.project}`;
  private readonly looks: Looks = JSON.parse(localStorage.getItem(this.storageKey) ?? '{"each": {}}');
  private readonly askedAbout = new Set<string | null>([null]);

  constructor(
    labels: Label[],
    private readonly store: ShapeStore,
  ) {
    this.current = labels.find(({ code }) => code === "EP") ?? (labels[0] as Label);
    this.list(labels);
    NUMBER_KEYS.forEach((key, index) => {
      bindKey(key, null, () => this.choose([...this.byId.values()][index]));
    });
    explainKey("1 … 0", "Choose a label");
    bindButton(find("#outline-all"), () => this.setLooks({ allOutlined: !this.looks.allOutlined }));
    bindButton(find("#hide-all"), () => this.setLooks({ allHidden: !this.looks.allHidden }));
    store.changed.on(() => this.showCounts());
    // The labels are edited on a page of their own.
    addEventListener("focus", () => this.refresh());
    addEventListener("pageshow", ({ persisted }) => persisted && this.refresh());
  }

  /** Shapes without a label, such as ROIs, follow the switches for all labels. */
  display(labelId: string | null): Display {
    const own = this.looks.each[labelId ?? ""] ?? "filled";
    if (this.looks.allHidden || own === "hidden") return "hidden";
    return this.looks.allOutlined ? "outline" : own;
  }

  /** What is being drawn must not vanish as the pen lifts. */
  reveal(labelId: string | null): void {
    if (this.display(labelId) !== "hidden") return;
    if (labelId && this.looks.each[labelId] === "hidden") delete this.looks.each[labelId];
    this.setLooks({ allHidden: false });
  }

  /** Goes back to the last label that suits a tool for areas, or for points. */
  suit(kind: Label["kind"]): void {
    if (this.current.kind === kind) return;
    const last = this.byId.get(this.lastOfKind.get(kind) ?? null);
    this.hold(last ?? [...this.byId.values()].find((label) => label.kind === kind) ?? this.current);
  }

  private choose(label: Label | undefined): void {
    if (!label) return;
    this.hold(label);
    this.reveal(label.id);
    this.chosen.emit();
  }

  private hold(label: Label): void {
    this.current = label;
    this.lastOfKind.set(label.kind, label.id);
    for (const [id, row] of this.rows) find(".choice", row).ariaPressed = String(id === label.id);
  }

  private async refresh(): Promise<void> {
    const url = `/api/projects/${document.body.dataset.project}/labels/`;
    // Offline, the list that we have will do.
    const labels = await api<Label[]>("GET", url).catch(() => null);
    if (labels && JSON.stringify(labels) !== JSON.stringify([...this.byId.values()])) this.list(labels);
  }

  private list(labels: Label[]): void {
    this.byId.clear();
    this.rows.clear();
    labels.forEach((label, index) => {
      const key = NUMBER_KEYS[index];
      const parts = [swatch(label.colour), h("span", {}, label.name), h("output"), key && h("kbd", {}, key)];
      const choice = h("button", { className: `choice ${label.kind}`, title: label.name }, ...parts);
      choice.onclick = () => this.choose(label);
      const look = h("button", { onclick: () => this.cycle(label) });
      this.byId.set(label.id, label);
      this.rows.set(label.id, h("div", {}, choice, look));
    });
    find("#labels").replaceChildren(...this.rows.values());
    this.hold(this.byId.get(this.current.id) ?? (labels[0] as Label));
    this.showCounts();
    this.showLooks();
  }

  private cycle({ id }: Label): void {
    if (this.looks.allHidden) this.reveal(id);
    else this.setLooks({ each: { ...this.looks.each, [id]: DISPLAYS[this.display(id)].next } });
  }

  private setLooks(changes: Partial<Looks>): void {
    localStorage.setItem(this.storageKey, JSON.stringify(Object.assign(this.looks, changes)));
    this.showLooks();
  }

  private showLooks(): void {
    for (const [id, row] of this.rows) {
      const { icon, text } = DISPLAYS[this.display(id)];
      const title = `${this.byId.get(id)?.name}: ${text}`;
      row.dataset.display = this.display(id);
      Object.assign(row.lastChild as HTMLElement, { className: `icon ${icon}`, title, ariaLabel: title });
    }
    find("#outline-all").ariaPressed = String(Boolean(this.looks.allOutlined));
    find("#hide-all").ariaPressed = String(Boolean(this.looks.allHidden));
    this.displayChanged.emit();
  }

  private showCounts(): void {
    const counts = new Map<string | null, number>();
    for (const { kind, label, geometry } of this.store.shapes.values()) {
      const count = geometry.type === "MultiPoint" ? geometry.coordinates.length : 1;
      if (kind === "mark") counts.set(label, (counts.get(label) ?? 0) + count);
    }
    for (const [id, row] of this.rows) {
      find("output", row).textContent = counts.get(id)?.toLocaleString("en") ?? "";
    }
    // An import or a colleague has added a label.
    const unknown = [...counts.keys()].filter((id) => !this.byId.has(id) && !this.askedAbout.has(id));
    for (const id of unknown) this.askedAbout.add(id);
    if (unknown.length) void this.refresh();
  }
}
