import { toast } from "../lib/toast";
import type { Conflict } from "../marks/store";
import type { Bench } from "./bench";
import { addComments } from "./comments";
import { addHistory } from "./history";
import { addPresence } from "./presence";

export function addTeam(bench: Bench): void {
  addPresence(bench);
  addComments(bench);
  addHistory(bench);
  bench.store.conflicted.on((conflicts) => {
    const involved = conflicts.flatMap(({ shape, copy }) => [shape, copy ?? shape]);
    bench.selection.set(involved.filter((id) => bench.store.shapes.has(id)));
    toast(explain(conflicts), "problem");
  });
}

function explain(conflicts: Conflict[]): string {
  const isKept = conflicts.some(({ copy }) => copy);
  if (conflicts.some(({ reading }) => reading)) {
    const outcome = isKept ? "Your version is kept beside it, as your own." : "It was not deleted.";
    return `That shape is someone else's, and this case is being read independently. ${outcome}`;
  }
  return isKept
    ? "Someone else changed the same shape or its label. Nothing drawn was lost: both versions are kept, and selected."
    : "Someone else has changed that shape meanwhile, so it was not deleted. It is selected.";
}
