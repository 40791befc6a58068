import { outline, pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Stage } from "../viewer/stage";
import type { LabelPanel } from "./labels";
import { painters } from "./painters";
import { isArea } from "./polygons";
import type { ShapeStore } from "./store";

export const FILL_ALPHA = 0.45;
const UNLABELLED = "#ffffff";

export function showShapes(stage: Stage, store: ShapeStore, labels: LabelPanel): void {
  const repaint = stage.addLayer((context, pixel) => {
    for (const shape of store.shapes.values()) {
      const { kind, label, geometry } = shape;
      const painter = painters.get(kind);
      if (painter) {
        painter(context, pixel, shape);
        continue;
      }
      const path = pathOf(geometry);
      const colour = kind === "roi" ? ROI_COLOUR : (labels.byId.get(label)?.colour ?? UNLABELLED);
      if (kind === "mark" && isArea(geometry)) {
        context.globalAlpha = FILL_ALPHA;
        context.fillStyle = colour;
        context.fill(path, "evenodd");
        context.globalAlpha = 1;
      }
      const width = geometry.type.endsWith("Point") ? 7 : kind === "roi" ? 2.5 : 1.5;
      outline(context, path, colour, width * pixel);
    }
  });
  store.changed.on(repaint);
}
