import { find } from "../lib/dom";
import { AcceptTool } from "../marks/accepting";
import { brush, eraser, knife } from "../marks/brushes";
import { formTool, freehand, pointTool, polygonTool, roiTool } from "../marks/outlines";
import { lineTool, registerPointers } from "../marks/pointers";
import { OutlineTool } from "../marks/sam-outline";
import { SelectTool } from "../marks/selecting";
import { Sheet } from "../marks/sheet";
import { bindButton, bindKey, explainKey, isTyping } from "../viewer/keys";
import type { Bench } from "./bench";
import { addLabelTotals } from "./label-totals";
import { addSelectionPanel } from "./selection-panel";

/** In CSS pixels. */
const CLICK_REACH = 8;

export function addDrawing(bench: Bench): void {
  const { stage, store, labels, toolbox, selection } = bench;
  const sheet = new Sheet(bench);
  const select = new SelectTool(sheet);
  const askForNote = addSelectionPanel(sheet);
  const areaTools = {
    brush: brush(sheet),
    freehand: freehand(sheet),
    polygon: polygonTool(sheet),
    rectangle: formTool(sheet, "rectangle"),
    ellipse: formTool(sheet, "ellipse"),
    outline: new OutlineTool(sheet),
  };
  registerPointers(stage.image);
  toolbox.add({
    ...areaTools,
    select,
    accept: new AcceptTool(sheet),
    eraser: eraser(sheet),
    knife: knife(sheet),
    point: pointTool(sheet),
    roi: roiTool(sheet),
    arrow: lineTool(sheet, "arrow", "Drag towards what you mean, then type a note.", askForNote),
    ruler: lineTool(sheet, "ruler", "Drag to measure."),
  });

  labels.chosen.on(() => {
    if (labels.current.kind === "point") toolbox.take("point");
    else toolbox.take(toolbox.name in areaTools ? toolbox.name : "brush");
  });
  stage.viewer.addHandler("canvas-click", ({ quick, originalEvent }) => {
    const event = originalEvent as PointerEvent;
    if (!quick || toolbox.tool) return;
    select.click(stage.pointAt(event), CLICK_REACH / stage.view().scale, event.shiftKey);
  });
  toolbox.escaped.on(() => selection.set([]));
  selection.changed.on(() => toolbox.refresh());
  for (const signal of [store.changed, labels.displayChanged]) {
    signal.on(() => {
      const left = sheet.selected;
      if (left.length < selection.ids.size) selection.set(left.map(({ id }) => id));
      else toolbox.refresh();
    });
  }

  addKeysAndHints(bench, select);
  addLabelTotals(bench);
}

function addKeysAndHints({ store, toolbox }: Bench, select: SelectTool): void {
  const [undo, redo] = [find<HTMLButtonElement>("#undo"), find<HTMLButtonElement>("#redo")];
  const [hint, ending] = [find("#tool-hint"), find("#draft-ending")];
  const end = (how: "finish" | "drop") => {
    toolbox.draft?.[how]();
    toolbox.refresh();
  };
  find("#keep-draft").onclick = () => end("finish");
  find("#drop-draft").onclick = () => end("drop");
  const unlessDrafting = (action: () => void) => () => {
    const { draft } = toolbox;
    if (draft) (draft.stepBack ?? draft.drop)();
    else if (!toolbox.isDragging) action();
    toolbox.refresh();
  };
  const remove = unlessDrafting(() => select.removeVertex() || find("#delete").click());
  bindButton(
    undo,
    unlessDrafting(() => store.undo()),
  );
  bindButton(redo, () => store.redo());
  bindKey("Ctrl+Y", null, () => redo.click());
  bindKey("Delete", "Delete the selection, the picked vertex or the last corner", remove);
  bindKey("Backspace", null, remove);
  explainKey("Enter", "Finish the polygon, or keep the outline");
  // Not bound like the other keys, since at any other time Enter must press the button that has the focus.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !toolbox.draft || isTyping(event)) return;
    event.preventDefault();
    end("finish");
  });
  toolbox.changed.on(() => {
    undo.disabled = !store.canUndo && !toolbox.draft;
    redo.disabled = !store.canRedo;
    hint.textContent = toolbox.tool?.hint ?? "";
    hint.ariaBusy = String(Boolean(toolbox.tool?.isBusy));
    ending.hidden = !toolbox.draft;
  });
}
