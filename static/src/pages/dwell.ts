import type { Geometry } from "geojson";
import { api } from "../lib/api";
import { find, h, pageData, uuid } from "../lib/dom";
import { onPress } from "../lib/toast";
import { compareHeatmaps } from "../tracking/comparing";
import type { Heatmaps } from "../tracking/heatmap";
import { showRois } from "../tracking/rois";
import { stages } from "../viewer/controls";
import type { SlideImage } from "../viewer/stage";

const { image, heatmaps, rois, suggestions, note } = pageData<{
  image: SlideImage;
  heatmaps: Heatmaps;
  rois: Geometry[];
  suggestions: Geometry[];
  note: string;
}>("dwell");
const opened = compareHeatmaps(image, heatmaps);
const repaints = opened.flatMap((stage) => [
  showRois(stage, suggestions, find("#show-suggestions"), "#fff"),
  showRois(stage, rois, find("#show-rois")),
]);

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
