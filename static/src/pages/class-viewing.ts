import type { Geometry } from "geojson";
import { find, pageData } from "../lib/dom";
import { compareHeatmaps } from "../tracking/comparing";
import type { Heatmaps } from "../tracking/heatmap";
import { showRois } from "../tracking/rois";
import type { SlideImage } from "../viewer/stage";

const { image, heatmaps, rois } = pageData<{ image: SlideImage; heatmaps: Heatmaps; rois: Geometry[] }>(
  "class-viewing",
);
for (const stage of compareHeatmaps(image, heatmaps)) showRois(stage, rois, find("#show-rois"));
