import * as Plot from "@observablehq/plot";
import { find, h, pageData } from "../lib/dom";
import { figure } from "../lib/figure";
import { INK, type Interval, intervals } from "../results/intervals";

interface Progress {
  synthetic: boolean;
  answers: { right: boolean; aided: boolean; error: string }[];
  errors: [string, string][];
  confidence: Interval[];
  classes: Interval[];
}

const WINDOW = 10;
const WRONG = "#b3261e";
const { synthetic, answers, errors, confidence, classes } = pageData<Progress>("progress");
const plots = find("#plots");
const rows = answers.map((answer, at) => {
  const recent = answers.slice(Math.max(0, at + 1 - WINDOW), at + 1);
  return { ...answer, number: at + 1, accuracy: recent.filter(({ right }) => right).length / recent.length };
});
const percent = (share: number) => `${Math.round(100 * share)}%`;
const inOrder = {
  label: "Cases, in the order answered",
  labelAnchor: "center",
  labelArrow: "none",
  domain: [0.5, rows.length + 0.5],
  ticks: Math.min(8, rows.length),
  tickFormat: (number: number) => (Number.isInteger(number) ? String(number) : ""),
} satisfies Plot.ScaleOptions;
const frame = { height: 230, marginTop: 24, marginBottom: 42, x: inOrder };

function accuracy(width: number): Plot.PlotOptions {
  type Row = (typeof rows)[number];
  const colour = ({ right }: Row) => (right ? INK : WRONG);
  return {
    ...frame,
    width,
    marginLeft: 48,
    y: {
      domain: [-0.16, 1.16],
      ticks: [0, 0.25, 0.5, 0.75, 1],
      tickFormat: percent,
      grid: true,
      label: null,
    },
    color: { type: "identity" },
    marks: [
      Plot.line(rows, { x: "number", y: "accuracy", stroke: INK, strokeWidth: 2.5 }),
      Plot.dot(rows, {
        x: "number",
        y: ({ right }) => (right ? 1.1 : -0.1),
        r: rows.length > 60 ? 2 : 3.5,
        stroke: colour,
        fill: (row) => (row.aided ? "#fff" : colour(row)),
      }),
    ],
  };
}

function kindsOfError(width: number): Plot.PlotOptions {
  const wrong = rows.filter(({ right }) => !right).map((row) => ({ ...row, error: row.error || "unknown" }));
  const count = (kind: string) => wrong.filter(({ error }) => error === kind).length;
  const names = Object.fromEntries(errors.map(([kind, name]) => [kind, `${name} (${count(kind)})`]));
  return {
    ...frame,
    width,
    marginLeft: 120,
    y: {
      type: "point",
      domain: Object.keys(names),
      tickFormat: (kind) => names[kind],
      grid: true,
      label: null,
    },
    marks: [Plot.dot(wrong, { x: "number", y: "error", r: 4.5, fill: WRONG, fillOpacity: 0.8 })],
  };
}

function shares(of: Interval[], width: number): Plot.PlotOptions {
  const x = { domain: [-0.02, 1.02], ticks: 4, tickFormat: percent, label: "Right, with 95% interval" };
  const labelled = of.map((row) => ({ ...row, label: row.label.replace(/^(.{26}).{2,}/, "$1…") }));
  return intervals(labelled, x, 0, width);
}

function draw(): void {
  const width = Math.floor(Number.parseFloat(getComputedStyle(plots).gridTemplateColumns));
  const part = (title: string, options: Plot.PlotOptions, note: string) =>
    h(
      "div",
      {},
      figure(title, options, synthetic ? "Synthetic slides" : ""),
      h("p", { className: "muted" }, note),
    );
  plots.replaceChildren(
    part(
      "Accuracy over time",
      accuracy(width),
      `The line is the share right of the last ${WINDOW} cases. Dots above it were right, and dots below wrong. A hollow dot had hints or notes, or was a repeat.`,
    ),
    part(
      "Kinds of error over time",
      kindsOfError(width),
      "Search: never looked at the key region. Recognition: looked, and missed the finding. Interpretation: saw it, and chose another diagnosis.",
    ),
    part(
      "Confidence against correctness",
      shares(confidence, width),
      "When confidence is well judged, the dots move right with each row.",
    ),
    part("Accuracy by class", shares(classes, width), "By the class of the reference diagnosis."),
  );
}

draw();
matchMedia("(orientation: portrait)").addEventListener("change", draw);
