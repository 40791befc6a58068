import { find, pageData } from "../lib/dom";
import { type Curves, curveFigures, ownFigures, type Scores, scoreFigure } from "../models/plots";

const { scores, curves } = pageData<{ scores: Scores[]; curves: Curves }>("plots");

for (const each of scores)
  find(`[data-scores="${each.split}"]`).append(scoreFigure(each), ...ownFigures(each));
find("#curves").append(...curveFigures(curves));
