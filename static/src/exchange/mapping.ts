// The table that says what each group of a file's shapes becomes.
import { h, swatch } from "../lib/dom";

export interface Group {
  name: string;
  kind: string;
  label: string;
  colour: string;
  count: number;
}

export interface KnownLabel {
  name: string;
  colour: string;
}

const PLAIN = "#1f3a93";
const ROI = "#111";
const KINDS: Record<string, string> = {
  "(roi)": "Regions of interest",
  "(arrow)": "Arrows",
  "(ruler)": "Rulers",
  "(breslow)": "Breslow measurements",
  "(margin)": "Margin measurements",
};

export class MappingRow {
  readonly element: HTMLElement;
  private readonly select: HTMLSelectElement;
  private readonly newName: HTMLInputElement;
  private readonly swatch = swatch(PLAIN);

  constructor(
    readonly group: Group,
    private readonly labels: KnownLabel[],
  ) {
    const option = (value: string, text: string) => h("option", { value }, text);
    const known = labels.map(({ name }) => option(`label:${name}`, name));
    const choices =
      group.kind === "mark"
        ? [
            h("optgroup", { label: "A label" }, ...known),
            option("new", "A new label"),
            option("roi", "Regions of interest"),
            option("label:", "Marks without a label"),
          ]
        : [option("same", "As they are")];
    this.select = h(
      "select",
      { ariaLabel: `Import ${group.name} as` },
      ...choices,
      option("skip", "Leave out"),
    );
    const isKnown = !group.label || labels.some(({ name }) => name === group.label);
    if (group.kind === "mark") this.select.value = isKnown ? `label:${group.label}` : "new";
    const ariaLabel = `New label for ${group.name}`;
    this.newName = h("input", { value: group.label, maxLength: 100, placeholder: "Its name", ariaLabel });
    this.element = h(
      "tr",
      {},
      h("td", {}, this.swatch, ` ${(group.kind !== "mark" && KINDS[group.name]) || group.name}`),
      h("td", {}, group.count.toLocaleString("en")),
      h("td", {}, this.select, this.newName),
    );
    this.refresh();
  }

  get choice(): string {
    return this.select.value;
  }

  /** Undefined when the choice is not about a label. */
  get label(): string | undefined {
    if (this.choice === "new") return this.newName.value.trim();
    return this.choice.startsWith("label:") ? this.choice.slice("label:".length) : undefined;
  }

  get colour(): string {
    if (this.choice === "roi") return ROI;
    return this.labels.find(({ name }) => name === this.label)?.colour ?? (this.group.colour || PLAIN);
  }

  refresh(): void {
    this.newName.hidden = this.choice !== "new";
    this.swatch.style.background = this.choice === "skip" ? "none" : this.colour;
  }
}

export function addMapping(body: FormData, rows: MappingRow[]): void {
  const chosen = (choice: string) => rows.filter((row) => row.choice === choice).map((row) => row.group.name);
  body.set("labels", JSON.stringify(Object.fromEntries(rows.map((row) => [row.group.name, row.label]))));
  body.set("rois", JSON.stringify(chosen("roi")));
  body.set("skip", JSON.stringify(chosen("skip")));
}
