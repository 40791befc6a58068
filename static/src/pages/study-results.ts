import type { PlotOptions } from "@observablehq/plot";
import { find, pageData } from "../lib/dom";
import { figure } from "../lib/figure";
import { byClass, byReader, type Confusion, confusion } from "../results/agreement";
import { type Interval, intervals, oddsRatios } from "../results/intervals";
import { accuracyOf, amongReaders, kappaOf, type Reader } from "../results/model-reader";

interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

interface Model {
  label: string;
  status: keyof typeof DOUBTS;
  terms: (Estimate & { unit: string; odds_ratio: number | null })[];
}

interface Comparison {
  label: string;
  confusion: Confusion;
}

interface Results {
  simulated: boolean;
  order: string[];
  models: Model[];
  accuracy: Comparison[];
  by_class: Parameters<typeof byClass>[0];
  by_reader: Parameters<typeof byReader>[0];
  fleiss: { set: number; kappa: Estimate | null }[];
  repeatability: Comparison[];
  aid: { model: Model; arms: Comparison[] } | null;
  model_reader: {
    synthetic: boolean;
    accuracy: (Comparison & Reader)[];
    by_reader: Parameters<typeof amongReaders>[0];
  } | null;
}

const DOUBTS = {
  ok: "",
  singular: "\nSingular fit",
  many_missing: "\nMany missing",
  too_little_data: "Too little data",
  no_estimate: "No estimate",
};
const results = pageData<Results>("results");

function show(where: string, title: string, options: PlotOptions, stamp = ""): void {
  find(where).append(figure(title, options, results.simulated ? "Simulated readers" : stamp));
}

function inWords({ value, low, high }: Estimate): string {
  const written = (number: number | null) =>
    number === null || number >= 1000 ? ">1000" : number.toFixed(2);
  return written(value) + (low === null ? "" : ` (${written(low)} to ${written(high)})`);
}

function modelRow({ label, status, terms: [term] }: Model): Interval {
  if (!term || status === "too_little_data") return { label, text: DOUBTS[status] };
  const estimate = { value: term.odds_ratio, low: term.low, high: term.high };
  const text = inWords(estimate) + DOUBTS[status];
  return { ...estimate, label: `${label}\n${term.unit}`, text, doubtful: status !== "ok" };
}

show("#forest", "Odds of a correct diagnosis", oddsRatios(results.models.map(modelRow), 820));

if (results.aid) {
  show("#aid-plots", "Effect of the model's overlays", oddsRatios([modelRow(results.aid.model)], 820));
  for (const arm of results.aid.arms) {
    show("#aid-confusion", arm.label, confusion(arm.confusion, "Reference", "Reader"));
  }
}

if (results.accuracy.length) {
  show("#accuracy-plots", "By reference diagnosis", byClass(results.by_class, results.order.length > 0));
  const experienced = results.by_reader.filter((row) => row.years_experience !== null);
  if (experienced.length) show("#accuracy-plots", "By reader", byReader(experienced));
  for (const group of results.accuracy) {
    show("#confusion-plots", group.label, confusion(group.confusion, "Reference", "Reader"));
  }
}

const machine = results.model_reader?.accuracy.at(-1);
if (results.model_reader && machine) {
  const { synthetic, accuracy, by_reader } = results.model_reader;
  const stamp = synthetic ? "Model trained on synthetic slides" : "";
  const [right, kappa] = [
    amongReaders(by_reader, machine, accuracyOf, "Right, %. A dot is a reader", 100),
    amongReaders(by_reader, machine, kappaOf, "Cohen's kappa. A dot is a reader", 1),
  ];
  show("#model-reader-plots", "Accuracy of the model and the readers", right, stamp);
  show("#model-reader-plots", "Kappa of the model and the readers", kappa, stamp);
  for (const side of accuracy) {
    const matrix = confusion(side.confusion, "Reference", side.label);
    show("#model-reader-confusion", side.label, matrix, side === machine ? stamp : "");
  }
}

if (results.fleiss.some((row) => row.kappa)) {
  const rows = results.fleiss.map(({ set, kappa }) => ({
    ...kappa,
    label: `Set ${set}`,
    text: kappa ? inWords(kappa) : "No value",
  }));
  const least = Math.min(0, ...rows.map((row) => row.low ?? row.value ?? 0));
  const x = { domain: [least - 0.03, 1.03], label: "Fleiss' kappa, with 95% interval" };
  show("#fleiss-plot", "Agreement within each set", intervals(rows, x, 0, 580));
}

for (const rounds of results.repeatability) {
  show("#repeat-plot", rounds.label, confusion(rounds.confusion, "Round 1", "Round 2"));
}
