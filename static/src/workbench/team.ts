import { toast } from "../lib/toast";
import type { Bench } from "./bench";
import { addComments } from "./comments";
import { addHistory } from "./history";
import { addPresence } from "./presence";

export function addTeam(bench: Bench): void {
  addPresence(bench);
  addComments(bench);
  addHistory(bench);
  bench.store.conflicted.on((shapes) => {
    bench.selection.set(shapes);
    toast(
      "Someone else changed the same shape or its label. Nothing drawn was lost: both versions are kept, and selected.",
      "problem",
    );
  });
}
