import * as Plot from "@observablehq/plot";
import { find, pageData } from "../lib/dom";
import { figure } from "../lib/figure";
import { jobFeed } from "../lib/jobs";
import { confusion } from "../results/agreement";
import { INK, widthOf } from "../results/intervals";

interface Row {
  name: string;
  inputs: string;
  magnifications: string;
  validation: number;
  mean: number;
  values: number[];
  confusion: number[][];
}

interface Results {
  classes: string[];
  synthetic: boolean;
  by_masks: Row[];
  matrices: Row[];
  by_scales: { lines: { cells: (Row | null)[] }[] };
}

const REFRESH_MS = 2000;
const VALIDATION = "#b35900";

function spread(rows: Row[], labels: string[]): Plot.PlotOptions {
  const y = (_: Row, at: number) => at;
  const seeds = rows.flatMap(({ values }, at) => values.map((value) => ({ at, value })));
  const least = Math.min(...rows.flatMap((row) => [row.validation, ...row.values]));
  const key = { frameAnchor: "top-left", dy: -20 } as const;
  return {
    width: 520 + widthOf(labels),
    height: 70 + 28 * rows.length,
    marginTop: 28,
    marginBottom: 42,
    marginLeft: widthOf(labels),
    marginRight: 50,
    x: { domain: [Math.max(0, least - 0.05), 1], inset: 8, grid: true, label: "F-score", labelArrow: "none" },
    y: { type: "band", label: null, tickSize: 0, tickFormat: (at) => labels[at] },
    marks: [
      Plot.dot(seeds, { x: "value", y: "at", fill: INK, fillOpacity: 0.35, r: 4 }),
      Plot.tickX(rows, { x: "mean", y, stroke: INK, strokeWidth: 2.5, inset: 2 }),
      Plot.dot(rows, { x: "validation", y, stroke: VALIDATION, symbol: "diamond2", r: 5 }),
      Plot.text(rows, { y, text: (row) => row.mean.toFixed(2), frameAnchor: "right", dx: 38, fill: INK }),
      Plot.text(["Test: ● each seed, ┃ mean"], { ...key, fill: INK }),
      Plot.text(["◇ Validation, mean"], { ...key, dx: 180, fill: VALIDATION }),
    ],
  };
}

function draw(): void {
  if (!document.querySelector("#plots")) return;
  const { classes, synthetic, by_masks, matrices, by_scales } = pageData<Results>("plots");
  const show = (where: string, title: string, options: Plot.PlotOptions) =>
    find(where).append(figure(title, options, synthetic ? "Synthetic" : ""));
  const masks = by_masks.map((row) => row.inputs);
  show("#mask-plot", "F-score by tissue masks", spread(by_masks, masks));
  for (const row of matrices)
    show("#matrices", row.name, confusion({ classes, counts: row.confusion }, "Reference", "Model"));
  const cells = by_scales.lines.flatMap((line) => line.cells).filter((cell) => cell !== null);
  const scales = cells.map((row) => `${row.magnifications}: ${row.inputs}`);
  show("#scale-plot", "F-score by magnification", spread(cells, scales));
}

/** In place of a reload, which would lose the reader's place. */
async function refresh(): Promise<void> {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const [shown, fresh] = [find("#experiment"), find("#experiment", page)];
  if (fresh.dataset.stage !== shown.dataset.stage) {
    shown.replaceWith(fresh);
    return draw();
  }
  for (const part of fresh.querySelectorAll<HTMLElement>("[data-live]"))
    find(`[data-live=${part.dataset.live}]`).replaceWith(part);
}

let isStale = false;
jobFeed().changed.on(({ kind }) => {
  isStale ||= kind === "inference.experiment";
});

async function keepFresh(): Promise<void> {
  if (isStale) {
    isStale = false;
    await refresh().catch(() => {
      isStale = true;
    });
  }
  setTimeout(keepFresh, REFRESH_MS);
}

draw();
void keepFresh();
