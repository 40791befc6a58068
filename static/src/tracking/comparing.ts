import { find } from "../lib/dom";
import { openViewer, stages } from "../viewer/controls";
import type { SlideImage, Stage } from "../viewer/stage";
import { keepViewInAddress } from "../viewer/view-link";
import { type Heatmaps, heatmapLegend, showHeatmap } from "./heatmap";

/** Opens the slide in each of the page's panes, which move together, and lays a heatmap over each. */
export function compareHeatmaps(image: SlideImage, heatmaps: Heatmaps): Stage[] {
  const opened = [...document.querySelectorAll<HTMLElement>(".pane")].map((pane) => openViewer(image, pane));
  const opacity = find<HTMLInputElement>("#opacity");
  const titles = document.querySelectorAll(".stage-corner.title");
  for (const [at, stage] of opened.entries()) {
    const setOpacity = showHeatmap(stage, heatmaps, at);
    opacity.addEventListener("input", () => setOpacity(opacity.valueAsNumber / 100));
    stage.captions.set("dwell", `Dwell heatmap: ${titles[at]?.textContent}`);
    stage.moved.on(() => {
      if (stage !== stages.active) return;
      for (const other of opened)
        if (other !== stage && other.viewer.isOpen()) other.show(stage.view(), true);
    });
  }
  if (heatmaps.peak_seconds) find("#dwell-legend").prepend(heatmapLegend(heatmaps));
  // Choosing other groups loads the page again, at the same view.
  find("#groups").addEventListener("submit", keepViewInAddress(stages.active));
  Promise.all(opened.map((stage) => stage.opened)).then(() => stages.active.moved.emit());
  return opened;
}
