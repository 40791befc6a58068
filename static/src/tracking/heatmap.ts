import { h } from "../lib/dom";
import type { Stage } from "../viewer/stage";

/** What `studies.dwell.describe_heatmaps` gives: an image for each group, all on one scale. */
export interface Heatmaps {
  box: [left: number, top: number, width: number, height: number];
  images: string[];
  peak_seconds: number;
  colours: string[];
}

/** Lays one of the images over the slide, and returns the function that sets its opacity, from 0 to 1. */
export function showHeatmap(stage: Stage, heatmaps: Heatmaps, which = 0): (opacity: number) => void {
  const image = h("img", { src: heatmaps.images[which] });
  let opacity = 0.7;
  const repaint = stage.addLayer((context) => {
    context.globalAlpha = opacity;
    if (opacity && image.naturalWidth) context.drawImage(image, ...heatmaps.box);
  });
  image.addEventListener("load", repaint);
  return (value) => {
    opacity = value;
    repaint();
  };
}

export function heatmapLegend({ peak_seconds: peak, colours }: Heatmaps): HTMLElement {
  const bar = h("div");
  bar.style.background = `linear-gradient(to right, ${colours.join()})`;
  // Colours follow the square root, so the middle of the bar is a quarter of the peak.
  const ticks = [0, peak / 4, peak].map((seconds) => h("span", {}, `${Number(seconds.toPrecision(2))} s`));
  return h("div", { className: "dwell-legend", role: "img", ariaLabel: "Legend" }, bar, ...ticks);
}
