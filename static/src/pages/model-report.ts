import { find, pageData } from "../lib/dom";
import { type Curves, curveFigures, type Scores, scoreFigure } from "../models/plots";

const { scores, curves } = pageData<{ scores: Scores[]; curves: Curves }>("plots");

for (const each of scores) find(`[data-scores="${each.split}"]`).append(scoreFigure(each));
find("#curves").append(...curveFigures(curves));
