import type { Geometry } from "geojson";
import { pageData } from "../lib/dom";
import { Signal } from "../lib/signal";

export interface ReadShape {
  id: string;
  kind: "mark" | "roi" | "breslow" | "margin";
  label: string | null;
  geometry: Geometry;
}

export interface Dispute {
  key: string;
  geometry: Geometry;
  /** For each source of shapes, the label that it gives the place. */
  votes: (string | null)[];
  options: string[];
  outcome: string | null;
}

export interface SlideReadings {
  id: string;
  name: string;
  /** Those of each reader, and last those of nobody who read the case. */
  shapes: ReadShape[][];
  measurements: { id: string; source: number; title: string; text: string; kept: boolean }[];
  disputes: Dispute[];
  unlisted_disputes: number;
  consensus_rois: Geometry[];
}

export const readings = pageData<{
  case: string;
  basis: string;
  objection: string | null;
  readers: { name: string }[];
  /** What each expert stated, by name. */
  ulceration: Record<string, string>;
  slides: SlideReadings[];
}>("readings");
export const labelNames = pageData<Record<string, string>>("label-names");

// Apart from each other for colour-blind readers, and from H&E, disputes and ROIs.
const COLOURS = ["#0072ff", "#00c389", "#ff9d00", "#56e0f0", "#8c2d04", "#b8f08a", "#1f3a93", "#999933"];
export const sources = [
  ...readings.readers.map(({ name }, index) => ({ name, colour: COLOURS[index % COLOURS.length] as string })),
  { name: "Other marks", colour: "#c9cfd6" },
];

export const isConflict = (dispute: Dispute) => dispute.options.length > 1;

interface Choices {
  diagnosis?: string;
  ulceration?: string;
  /** The measurements that were ticked or unticked by hand. */
  measurements: Record<string, boolean>;
  rulings: Record<string, string | null>;
  kept_rois: string[];
  drawn_rois: { slide: string; geometry: Geometry }[];
}

/** The consensus in the making. It stays in the browser across the case's slides and across reloads. */
export class Draft {
  readonly changed = new Signal();
  readonly choices: Choices = { measurements: {}, rulings: {}, kept_rois: [], drawn_rois: [] };
  private readonly key = `consensus-${document.body.dataset.user}-${readings.case}`;

  constructor() {
    if (!readings.objection) Object.assign(this.choices, JSON.parse(localStorage.getItem(this.key) ?? "{}"));
    // A reading may have been corrected since. Choices about what it left alone still hold.
    const keys = new Set(readings.slides.flatMap((slide) => slide.disputes.map(({ key }) => key)));
    const ids = new Set(readings.slides.flatMap((slide) => slide.shapes.flat().map(({ id }) => id)));
    const { choices } = this;
    choices.rulings = Object.fromEntries(Object.entries(choices.rulings).filter(([key]) => keys.has(key)));
    choices.kept_rois = choices.kept_rois.filter((id) => ids.has(id));
  }

  outcome({ key, outcome }: Dispute): string | null {
    const ruling = this.choices.rulings[key];
    return ruling === undefined ? outcome : ruling;
  }

  change(changes: Partial<Choices>): void {
    localStorage.setItem(this.key, JSON.stringify(Object.assign(this.choices, changes)));
    this.changed.emit();
  }

  forget(): void {
    localStorage.removeItem(this.key);
  }
}
