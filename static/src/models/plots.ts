import * as Plot from "@observablehq/plot";
import { figure } from "../lib/figure";

/** For each curve's name, its steps and values. */
export type Curves = Record<string, [number, number][]>;

export interface Scores {
  split: string;
  measure: string;
  patients: number;
  synthetic: boolean;
  /** The number of the version that this one was compared with. */
  rival: number | null;
  rows: { name: string; colour?: string | null; value: number; rival: number | null }[];
  figures: OwnFigure[];
}

/** A plot of a kind's own, such as an ROC curve, in the terms of Observable Plot. */
interface OwnFigure {
  title: string;
  options?: Plot.PlotOptions;
  marks: { type: keyof typeof MARKS; data: Plot.Data; options?: object }[];
}

const MARKS = {
  areaX: Plot.areaX,
  areaY: Plot.areaY,
  axisX: (_: Plot.Data, options?: object) => Plot.axisX(options),
  axisY: (_: Plot.Data, options?: object) => Plot.axisY(options),
  barX: Plot.barX,
  cell: Plot.cell,
  dot: Plot.dot,
  line: Plot.line,
  ruleY: Plot.ruleY,
  text: Plot.text,
};

const WIDTH = 500;
const LINE_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#7b3294", "#8c6d00", "#3b434d"];
const LETTER_WIDTH = 6.6;
const LONGEST_LABEL = 26;

const roomFor = (labels: string[]) =>
  16 + LETTER_WIDTH * Math.min(LONGEST_LABEL, Math.max(...labels.map((label) => label.length)));

/** Curves named "Loss: layers" and "Loss: nests" share a figure. */
export function curveFigures(curves: Curves): HTMLElement[] {
  const groups = new Map<string, { line: string; step: number; value: number }[][]>();
  for (const [name, points] of Object.entries(curves)) {
    const [title = "", ...rest] = name.split(": ");
    const line = points.map(([step, value]) => ({ line: rest.join(": "), step, value }));
    if (line.length) groups.set(title, [...(groups.get(title) ?? []), line]);
  }
  return [...groups].map(([title, lines]) => {
    const names = lines.map((line) => line[0]?.line ?? "");
    const at = { x: "step", y: "value" };
    return figure(title, {
      width: WIDTH,
      height: 220,
      marginBottom: 38,
      marginRight: roomFor(names),
      x: { label: "Step", ticks: 5, tickFormat: (step) => (Number.isInteger(step) ? `${step}` : "") },
      y: { label: null, grid: true, zero: true, nice: true, ticks: 5 },
      marks: lines.flatMap((line, index) => {
        const colour = LINE_COLOURS[index % LINE_COLOURS.length];
        // Stacked in the margin, since lines often end at the same height.
        const label = { frameAnchor: "top-right", textAnchor: "start", dx: 8, dy: 16 * index } as const;
        return [
          Plot.line(line, { ...at, stroke: colour }),
          Plot.dot(line.slice(-1), { ...at, fill: colour }),
          Plot.text(names.slice(index, index + 1), { ...label, fill: colour }),
        ];
      }),
    });
  });
}

export function scoreFigure({ measure, patients, synthetic, rival, rows }: Scores): HTMLElement {
  const who = `${patients} ${synthetic ? "synthetic " : ""}patient${patients === 1 ? "" : "s"}`;
  const values = rows.flatMap((row) => [row.value, row.rival ?? 0]);
  const right = Math.max(1, ...values);
  // By position, since a class may itself be called "Mean".
  const y = (_: unknown, index: number) => index;
  const names = rows.map((row) => row.name);
  const numbers = { y, x: right, textAnchor: "start" } as const;
  const heading = { x: right, frameAnchor: "top", textAnchor: "start", dy: -16 } as const;
  return figure(
    `${measure}, ${who}`,
    {
      width: WIDTH,
      height: 56 + 30 * rows.length,
      marginTop: 26,
      marginLeft: roomFor(names),
      marginRight: rival ? 135 : 50,
      x: { domain: [Math.min(0, ...values), right], grid: true, ticks: 5, label: null },
      y: { type: "band", padding: 0.3, axis: null },
      marks: [
        Plot.axisY({
          tickFormat: (index) => names[index],
          tickSize: 0,
          lineWidth: 13,
          textOverflow: "ellipsis",
        }),
        Plot.barX(rows, { y, x: "value", fill: (row) => row.colour ?? "#5b6472" }),
        Plot.text(rows, { ...numbers, text: (row) => row.value.toFixed(2), dx: 10, fontWeight: 600 }),
        rival ? Plot.tickX(rows, { y, x: "rival", strokeWidth: 2.5, inset: -3 }) : null,
        rival ? Plot.text(rows, { ...numbers, text: (row) => row.rival?.toFixed(2), dx: 60 }) : null,
        rival ? Plot.text([`┃ Version ${rival}`], { ...heading, dx: 52 }) : null,
        rival ? Plot.text(["This"], { ...heading, dx: 10, fontWeight: 600 }) : null,
      ],
      color: { type: "identity" },
    },
    synthetic ? "Synthetic" : undefined,
  );
}

export function ownFigures({ figures, synthetic }: Scores): HTMLElement[] {
  return figures.map(({ title, options, marks }) => {
    const drawn = marks.map((mark) => MARKS[mark.type](mark.data, mark.options));
    return figure(title, { width: WIDTH, ...options, marks: drawn }, synthetic ? "Synthetic" : "");
  });
}
