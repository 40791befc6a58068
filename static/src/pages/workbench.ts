import { find, pageData } from "../lib/dom";
import { copy } from "../lib/invite";
import { LiveSocket } from "../lib/socket";
import { LabelPanel } from "../marks/labels";
import { showSaveState } from "../marks/save-state";
import { showShapes } from "../marks/shape-layer";
import { ShapeStore } from "../marks/store";
import { Toolbox } from "../marks/toolbox";
import { recordOrdinaryViewing } from "../tracking/recorder";
import { openViewer } from "../viewer/controls";
import { bindButton, bindLink } from "../viewer/keys";
import { addModelPanel } from "../viewer/model-panel";
import { keepViewInAddress } from "../viewer/view-link";
import { type Bench, Selection } from "../workbench/bench";
import { addCells } from "../workbench/cells";
import { addDiagnosis } from "../workbench/diagnosis";
import { addDrawing } from "../workbench/drawing";
import { addEvidence } from "../workbench/evidence";
import { addLiveLearning } from "../workbench/live";
import { addMeasurements } from "../workbench/measurements";
import { addTabs } from "../workbench/tabs";
import { addTeam } from "../workbench/team";

const stage = openViewer(pageData("image"));
const socket = new LiveSocket<{ type: string }>(`/ws/slides/${stage.image.id}/`);
const store = new ShapeStore(stage.image.id, socket);
const labels = new LabelPanel(pageData("label-list"), store);
if (document.querySelector("#live")) addLiveLearning({ stage, store, socket });
showShapes(stage, store, labels);
const bench: Bench = {
  stage,
  socket,
  store,
  labels,
  toolbox: new Toolbox(stage, {}),
  selection: new Selection(),
};

addTabs();
showSaveState(store);
addDrawing(bench);
addTeam(bench);
addCells(bench);
if (document.querySelector("#predict")) {
  const overlays = addModelPanel(stage, () => store.outbox.flush());
  addEvidence(stage, overlays);
}
addDiagnosis(bench);
addMeasurements(bench);
recordOrdinaryViewing(stage);

const writeAddress = keepViewInAddress(stage);
bindButton(find("#copy-link"), () => {
  writeAddress();
  void copy(location.href);
});
for (const link of document.querySelectorAll<HTMLAnchorElement>(".topbar a.icon")) bindLink(link);
