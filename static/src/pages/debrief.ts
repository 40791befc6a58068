import type { Geometry } from "geojson";
import { find, pageData } from "../lib/dom";
import { type Heatmaps, heatmapLegend, showHeatmap } from "../tracking/heatmap";
import { showRois } from "../tracking/rois";
import { askedFor, attempt, image, turnTo } from "../tutor/attempt";
import { OWN_COLOUR, paintShape } from "../tutor/drawing";
import { offerTour, showRegions } from "../tutor/guide";
import { ModelSection, predictionSwitch } from "../tutor/model";
import { type PathView, paintPath, summarise } from "../tutor/path";
import { activate, openViewer, stages } from "../viewer/controls";
import type { SlideImage, Stage } from "../viewer/stage";

const KEY_COLOUR = "#7dff8a";

const { path, expert_paths, heatmaps, alike } = pageData<{
  path: PathView[];
  expert_paths: PathView[][];
  heatmaps: Heatmaps;
  alike?: { image: SlideImage; rois: Geometry[] } | null;
}>("compared");
const secondPane = document.querySelectorAll<HTMLElement>(".pane")[1];
const stage = openViewer(image);
const beside = secondPane && openViewer(alike?.image ?? image, secondPane);
const viewed = beside && !alike ? [stage, beside] : [stage];
const [pathSwitch, heatSwitch] = [find<HTMLInputElement>("#show-path"), find<HTMLInputElement>("#show-heat")];
const expert = document.querySelector<HTMLSelectElement>("#expert");

function turnOff(...switches: HTMLInputElement[]): void {
  for (const each of switches) if (each.checked) each.click();
}

for (const [at, each] of viewed.entries()) {
  const setOpacity = showHeatmap(each, heatmaps, at);
  const repaint = each.addLayer((context, pixel) => {
    const views = at ? expert_paths[expert?.selectedIndex ?? 0] : path;
    if (pathSwitch.checked && views) paintPath(context, pixel, views);
  });
  const update = () => {
    setOpacity(heatSwitch.checked ? 0.5 : 0);
    each.captions.set("dwell", heatSwitch.checked ? "Dwell heatmap" : "");
    repaint();
  };
  for (const control of [pathSwitch, heatSwitch, expert]) control?.addEventListener("change", update);
  update();
  each.moved.on(() => {
    if (each !== stages.active) return;
    for (const other of viewed) if (other !== each && other.viewer.isOpen()) other.show(each.view(), true);
  });
}
find("#path-summary").textContent = summarise(path);
if (heatmaps.peak_seconds) find("#dwell-legend").prepend(heatmapLegend(heatmaps));
else find("#dwell-legend").hidden = true;
showRegions(stage, ...viewed.slice(1));
offerTour(stage);

let compared: { own: Geometry[]; key: Geometry[] } = { own: [], key: [] };
const repaintAnswer = stage.addLayer((context, pixel) => {
  for (const shape of compared.key) paintShape(context, pixel, shape, KEY_COLOUR, 17);
  for (const shape of compared.own) paintShape(context, pixel, shape, OWN_COLOUR);
});
const buttons = [...document.querySelectorAll<HTMLElement>("[data-compare]")];

/** One question at a time, on a slide that is cleared of the viewing. */
function compare(button: HTMLElement | undefined): void {
  const question = attempt.questions.find(({ id }) => id === button?.dataset.compare);
  if (!button || !question?.slide) return;
  const isOn = button.ariaPressed !== "true";
  const own = attempt.reveal?.answers[question.id]?.shapes ?? [];
  const key = attempt.reveal?.keys[question.id] ?? [];
  for (const other of buttons) other.ariaPressed = String(other === button && isOn);
  compared = isOn && question.slide === image.id ? { own, key } : { own: [], key: [] };
  repaintAnswer();
  if (question.slide !== image.id) turnTo(question.slide, `question-${buttons.indexOf(button)}`);
  else if (isOn && own.length + key.length) {
    turnOff(pathSwitch, heatSwitch);
    activate(stage);
    stage.goTo({ type: "GeometryCollection", geometries: [...own, ...key] });
  }
}
for (const button of buttons) button.onclick = () => compare(button);

/** Each at its key region and at one magnification, to be moved apart. */
function setSideBySide(other: Stage, rois: Geometry[]): void {
  showRois(other, rois, find("#show-rois"));
  turnOff(pathSwitch, heatSwitch);
  const own = attempt.regions.find(({ slide, key }) => key && slide === image.id);
  if (own && rois[0]) {
    stage.goTo(own.geometry);
    other.goTo(rois[0]);
  }
  const [here, there] = [image.mpp?.[0], other.image.mpp?.[0]];
  if (!here || !there) return;
  const perMicron = Math.min(stage.view(true).scale / here, other.view(true).scale / there);
  stage.show({ scale: perMicron * here }, true);
  other.show({ scale: perMicron * there }, true);
}

await Promise.all(stages.all.map((each) => each.opened));
if (beside && alike) setSideBySide(beside, alike.rois);
compare(buttons[askedFor("question") ?? -1]);
if (attempt.overlays) {
  await new ModelSection(stage).show();
  // The heatmap and the tissue classes share colours, so only one of them shows at a time.
  turnOff(predictionSwitch());
  predictionSwitch().addEventListener("change", () => predictionSwitch().checked && turnOff(heatSwitch));
  heatSwitch.addEventListener("change", () => heatSwitch.checked && turnOff(predictionSwitch()));
}
