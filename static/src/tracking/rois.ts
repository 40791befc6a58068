import type { Geometry } from "geojson";
import { outline, pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Stage } from "../viewer/stage";

/** Outlines regions while a switch is on, and returns the function that repaints them. */
export function showRois(
  stage: Stage,
  rois: Geometry[],
  shown: HTMLInputElement,
  colour = ROI_COLOUR,
): () => void {
  const repaint = stage.addLayer((context, pixel) => {
    if (shown.checked) for (const roi of rois) outline(context, pathOf(roi), colour, 2.5 * pixel);
  });
  shown.addEventListener("change", repaint);
  repaint();
  return repaint;
}
