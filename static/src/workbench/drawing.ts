import { find } from "../lib/dom";
import { brush, eraser, roiBox } from "../marks/tools";
import { bindButton } from "../viewer/keys";
import type { Bench } from "./bench";

export function addDrawing({ stage, store, labels, toolbox }: Bench): void {
  toolbox.add({ brush: brush(store, labels), eraser: eraser(store), roi: roiBox(stage, store) });
  labels.chosen.on(() => toolbox.take("brush"));

  const [undo, redo] = [find<HTMLButtonElement>("#undo"), find<HTMLButtonElement>("#redo")];
  bindButton(undo, () => store.undo());
  bindButton(redo, () => store.redo());
  store.changed.on(() => {
    undo.disabled = !store.canUndo;
    redo.disabled = !store.canRedo;
  });
}
