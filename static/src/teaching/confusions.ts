import * as Plot from "@observablehq/plot";
import { figure } from "../lib/figure";

interface Cell {
  reference: string;
  answer: string;
  count: number;
}

const MARGIN = 145;

/** Rows are references. A cell's shade is its share of the row: green where the class was right. */
export function confusionFigure({ classes, cells }: { classes: string[]; cells: Cell[] }): HTMLElement {
  const rows = classes.filter((name) => cells.some((cell) => cell.reference === name));
  const total = (name: string) =>
    cells.reduce((sum, cell) => sum + (cell.reference === name ? cell.count : 0), 0);
  const at = { x: "answer", y: "reference" };
  return figure("First answers, by class", {
    width: MARGIN + 96 * classes.length,
    // The axis's label needs the height of two rows.
    height: 80 + 44 * Math.max(2, rows.length),
    margin: 0,
    marginLeft: MARGIN,
    marginTop: 80,
    x: { domain: classes },
    y: { domain: rows },
    marks: [
      Plot.axisX({ anchor: "top", label: "Answer", tickSize: 0, lineWidth: 6 }),
      Plot.axisY({ label: "Reference", tickSize: 0, lineWidth: 9 }),
      Plot.cell(
        rows.flatMap((reference) => classes.map((answer) => ({ reference, answer }))),
        { ...at, fill: "#f1f3f5" },
      ),
      Plot.cell(cells, {
        ...at,
        fill: (cell: Cell) => (cell.answer === cell.reference ? "#5fbf8f" : "#f08c5a"),
        fillOpacity: { value: (cell: Cell) => 0.2 + (0.8 * cell.count) / total(cell.reference), scale: null },
      }),
      Plot.text(cells, { ...at, text: "count", fontWeight: 600, fill: "#1c2026" }),
    ],
  });
}
