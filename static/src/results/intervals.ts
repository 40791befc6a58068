// Forest plots: a row for each estimate, with its 95% interval.
import * as Plot from "@observablehq/plot";

export interface Interval {
  label: string;
  /** Written beside the plot: the numbers, or why there are none. */
  text: string;
  value?: number | null;
  low?: number | null;
  high?: number | null;
  /** Drawn hollow and dashed. */
  doubtful?: boolean;
}

export const INK = "#0b6b78";
const DOUBT = "#7a828c";
const TICKS = [0.05, 0.1, 0.2, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 5, 10, 20];

export const widthOf = (texts: string[]) =>
  18 + 7 * Math.max(0, ...texts.flatMap((text) => text.split("\n")).map((line) => line.length));

export function intervals(rows: Interval[], x: Plot.ScaleOptions, neutral: number, width: number) {
  const y = (row: Interval) => rows.indexOf(row);
  const colour = (row: Interval) => (row.doubtful ? DOUBT : INK);
  const line = { y, x1: "low", x2: "high", stroke: colour, strokeWidth: 2, clip: true };
  const lines = (doubtful: boolean) => rows.filter((row) => Boolean(row.doubtful) === doubtful);
  return {
    width,
    height: 62 + (rows.length > 12 ? 18 : 38) * rows.length,
    marginLeft: widthOf(rows.map((row) => row.label)),
    marginRight: widthOf(rows.map((row) => row.text)),
    marginTop: 20,
    marginBottom: 42,
    x: { grid: true, labelAnchor: "center", labelArrow: "none", ...x },
    y: { type: "point", domain: rows.map(y), label: null, tickSize: 0, tickFormat: (at) => rows[at]?.label },
    color: { type: "identity" },
    marks: [
      Plot.ruleX([neutral], { stroke: "#444" }),
      Plot.ruleY(lines(false), line),
      Plot.ruleY(lines(true), { ...line, strokeDasharray: "4 3" }),
      Plot.dot(rows, {
        y,
        x: "value",
        r: 4.5,
        stroke: colour,
        fill: (row) => (row.doubtful ? "#fff" : INK),
        clip: true,
      }),
      Plot.text(rows, { y, text: "text", frameAnchor: "right", textAnchor: "start", dx: 12 }),
    ],
  } satisfies Plot.PlotOptions;
}

/** On a log scale that is even about 1, and that one wild interval cannot stretch. */
export function oddsRatios(rows: Interval[], width: number): Plot.PlotOptions {
  const ends = rows.flatMap((row) => (row.low && row.high ? [1 / row.low, row.high] : []));
  const reach = Math.min(20, Math.max(1.25, ...ends) ** 1.08);
  const ticks = TICKS.filter((tick) => {
    const share = Math.abs(Math.log(tick) / Math.log(reach));
    return tick === 1 || (share > 0.27 && share <= 1);
  });
  const label = "Odds ratio of a correct diagnosis, with 95% interval";
  return intervals(
    rows,
    { type: "log", domain: [1 / reach, reach], ticks, tickFormat: String, label },
    1,
    width,
  );
}
