import type { Geometry } from "geojson";
import { api } from "../lib/api";
import { find, h, pageData, uuid } from "../lib/dom";
import { onPress } from "../lib/toast";
import { type Heatmaps, heatmapLegend, showHeatmap } from "../tracking/heatmap";
import { showRois } from "../tracking/rois";
import { openViewer, stages } from "../viewer/controls";
import type { SlideImage } from "../viewer/stage";
import { keepViewInAddress } from "../viewer/view-link";

const { image, heatmaps, rois, suggestions, note } = pageData<{
  image: SlideImage;
  heatmaps: Heatmaps;
  rois: Geometry[];
  suggestions: Geometry[];
  note: string;
}>("dwell");
const opened = [...document.querySelectorAll<HTMLElement>(".pane")].map((pane) => openViewer(image, pane));
const opacity = find<HTMLInputElement>("#opacity");
const titles = document.querySelectorAll(".stage-corner.title");

const repaints = opened.flatMap((stage, at) => {
  const setOpacity = showHeatmap(stage, heatmaps, at);
  opacity.addEventListener("input", () => setOpacity(opacity.valueAsNumber / 100));
  stage.captions.set("dwell", `Dwell heatmap: ${titles[at]?.textContent}`);
  stage.moved.on(() => {
    if (stage !== stages.active) return;
    for (const other of opened) if (other !== stage && other.viewer.isOpen()) other.show(stage.view(), true);
  });
  return [
    showRois(stage, suggestions, find("#show-suggestions"), "#fff"),
    showRois(stage, rois, find("#show-rois")),
  ];
});
if (heatmaps.peak_seconds) find("#dwell-legend").prepend(heatmapLegend(heatmaps));

// Choosing other groups loads the page again, at the same view.
find("#groups").addEventListener("submit", keepViewInAddress(stages.active));
await Promise.all(opened.map((stage) => stage.opened));
stages.active.moved.emit();

for (const [at, row] of document.querySelectorAll(".suggestion").entries()) {
  const geometry = suggestions[at] as Geometry;
  find("[data-show]", row).addEventListener("click", () => stages.active.goTo(geometry));
  const accept = row.querySelector<HTMLButtonElement>("[data-accept]");
  // Made once, so that a second press after a lost reply adds nothing.
  const operation = { id: uuid(), changes: [{ shape: uuid(), state: { kind: "roi", geometry, note } }] };
  if (!accept) continue;
  onPress(accept, async () => {
    await api("POST", `/api/slides/${image.id}/operations/`, operation);
    accept.replaceWith(h("span", { className: "badge good" }, "Is an ROI"));
    rois.push(geometry);
    for (const repaint of repaints) repaint();
  });
}
