import * as Plot from "@observablehq/plot";
import { INK, widthOf } from "./intervals";

export interface Tally {
  readings: number;
  under: number;
  same: number;
  over: number;
  unordered: number;
}

export interface Confusion {
  classes: string[];
  counts: number[][];
}

const short = (name: string) =>
  name === "MIS" ? "Severe\natypia /\nin situ" : name.length > 32 ? `${name.slice(0, 31)}…` : name;

/** Each cell is shaded by its share of the row. */
export function confusion({ classes, counts }: Confusion, rows: string, columns: string): Plot.PlotOptions {
  const cells = counts.flatMap((line, row) => {
    const total = line.reduce((sum, count) => sum + count, 0);
    return line.map((count, column) => ({ row, column, count, share: count / (total || 1) }));
  });
  const margin = widthOf(classes.map(short));
  const side = classes.length * (classes.length > 6 ? 32 : 54);
  const slanted = margin > 70 || classes.length > 6;
  const [marginLeft, marginBottom] = [margin + 22, slanted ? margin * 0.6 + 40 : 66];
  const axis = { tickSize: 0, padding: 0.04, tickFormat: (at: number) => short(classes[at] ?? "") };
  const at = { x: "column", y: "row" };
  return {
    width: marginLeft + side + 10,
    height: marginBottom + side + 20,
    marginLeft,
    marginBottom,
    marginRight: 10,
    marginTop: 20,
    x: { ...axis, type: "band", label: columns, tickRotate: slanted ? -35 : 0 },
    y: { ...axis, type: "band", label: rows },
    color: { type: "linear", domain: [0, 1], range: ["#f0f6f7", INK] },
    marks: [
      Plot.cell(cells, { ...at, fill: "share" }),
      ...[true, false].map((dark) =>
        Plot.text(cells, {
          ...at,
          filter: (cell) => cell.count > 0 && cell.share > 0.7 === dark,
          text: "count",
          fill: dark ? "#fff" : "#111",
        }),
      ),
    ],
  };
}

export function byClass(rows: (Tally & { label: string })[], ordered: boolean): Plot.PlotOptions {
  const kinds = [
    { key: "under", name: "Under", colour: "#9ec5e8" },
    { key: "same", name: "Right", colour: "#a8d8c4" },
    { key: "over", name: "Over", colour: "#f3bd7c" },
    { key: "unordered", name: ordered ? "Other" : "Wrong", colour: "#d5d9de" },
  ] as const;
  const parts = rows.flatMap((row, at) =>
    kinds.map((kind) => ({ ...kind, at, share: (100 * row[kind.key]) / row.readings })),
  );
  const labels = rows.map((row) => `${short(row.label)} (${row.readings})`);
  const text = ({ name, share }: (typeof parts)[number]) =>
    share >= 20 ? `${name} ${Math.round(share)}%` : share >= 11 ? name : "";
  return {
    width: 380 + widthOf(labels),
    height: 62 + (rows.length > 6 ? 26 : 48) * rows.length,
    marginLeft: widthOf(labels),
    marginTop: 20,
    marginBottom: 42,
    x: { label: "Readings, %", domain: [0, 100], labelArrow: "none" },
    y: { type: "band", label: null, tickSize: 0, tickFormat: (at: number) => labels[at] },
    color: { type: "identity" },
    marks: [
      Plot.barX(parts, { x: "share", y: "at", fill: "colour", title: "name" }),
      Plot.text(parts, Plot.stackX({ x: "share", y: "at", text, fontSize: 11 })),
    ],
  };
}

export function byReader(rows: (Tally & { reader: string; years_experience: number | null })[]) {
  const accuracy = (row: Tally) => (100 * row.same) / row.readings;
  return {
    width: 460,
    height: 254,
    marginTop: 28,
    marginBottom: 42,
    inset: 6,
    x: { label: "Years of experience", zero: true, labelArrow: "none" },
    y: { label: "Right, %", domain: [0, 100], grid: true, ticks: 5, labelArrow: "none" },
    marks: [
      Plot.dot(rows, {
        x: "years_experience",
        y: accuracy,
        fill: INK,
        fillOpacity: 0.6,
        r: 4,
        title: "reader",
      }),
    ],
  } satisfies Plot.PlotOptions;
}
