import * as Plot from "@observablehq/plot";
import type { Tally } from "./agreement";
import { INK } from "./intervals";

export interface Reader extends Tally {
  kappa: { value: number } | null;
}

const MODEL = "#b35900";

export const accuracyOf = (reader: Reader) => (100 * reader.same) / reader.readings;
export const kappaOf = (reader: Reader) => reader.kappa?.value;

/** A dot for each reader, and a line for the model. */
export function amongReaders(
  readers: (Reader & { reader: string })[],
  model: Reader,
  measure: (reader: Reader) => number | undefined,
  label: string,
  most: number,
): Plot.PlotOptions {
  const least = Math.min(0, ...[model, ...readers].map((each) => measure(each) ?? 0));
  const dots = { x: measure, r: 4, fill: INK, fillOpacity: 0.7, title: "reader" };
  return {
    width: 460,
    height: 200,
    marginTop: 22,
    marginBottom: 42,
    marginLeft: 70,
    marginRight: 20,
    x: { domain: [least, most], label, grid: true, labelAnchor: "center", labelArrow: "none" },
    marks: [
      Plot.ruleX([model], { x: measure, stroke: MODEL, strokeWidth: 2.5 }),
      Plot.text([model], {
        x: measure,
        text: () => "The model",
        frameAnchor: "bottom",
        textAnchor: "end",
        dx: -5,
        dy: -5,
        fill: MODEL,
      }),
      Plot.dot(readers, Plot.dodgeY("middle", dots)),
    ],
  };
}
