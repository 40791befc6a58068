import { api } from "../lib/api";
import { find, pageData } from "../lib/dom";
import { copy, invite } from "../lib/invite";
import { onPress, showProblem, toast } from "../lib/toast";
import { LabelPanel } from "../marks/labels";
import { showSaveState } from "../marks/save-state";
import { showShapes } from "../marks/shape-layer";
import { ShapeStore } from "../marks/store";
import { Toolbox } from "../marks/toolbox";
import { brush, eraser, roiBox } from "../marks/tools";
import { openViewer } from "../viewer/controls";
import { bindButton, bindLink } from "../viewer/keys";
import { addModelPanel } from "../viewer/model-panel";
import { keepViewInAddress } from "../viewer/view-link";

const stage = openViewer(pageData("image"));
const writeAddress = keepViewInAddress(stage);
bindButton(find("#copy-link"), () => {
  writeAddress();
  void copy(location.href);
});
for (const link of document.querySelectorAll<HTMLAnchorElement>(".topbar a.icon")) bindLink(link);

const store = new ShapeStore(stage.image.id);
const labels = new LabelPanel(pageData("label-list"), store);
showShapes(stage, store, labels);
showSaveState(store);

const toolbox = new Toolbox(stage, {
  brush: brush(store, labels),
  eraser: eraser(store),
  roi: roiBox(stage, store),
});
labels.chosen.on(() => toolbox.take("brush"));

const [undo, redo] = [find<HTMLButtonElement>("#undo"), find<HTMLButtonElement>("#redo")];
bindButton(undo, () => store.undo());
bindButton(redo, () => store.redo());
store.changed.on(() => {
  undo.disabled = !store.canUndo;
  redo.disabled = !store.canRedo;
});

addModelPanel(stage, () => store.outbox.flush());

const diagnosis = find<HTMLSelectElement>("#diagnosis");
const caseUrl = `/api/cases/${diagnosis.dataset.case}/`;
let savedDiagnosis = diagnosis.value;
diagnosis.addEventListener("change", async () => {
  try {
    await api("PATCH", caseUrl, { diagnosis: diagnosis.value || null });
    savedDiagnosis = diagnosis.value;
    toast("Diagnosis saved.");
  } catch (error) {
    diagnosis.value = savedDiagnosis;
    showProblem(error);
  }
});

onPress(find("#teach"), async () => {
  await api("POST", `${caseUrl}teach/`);
  await invite("trainee");
});
