import { download, h } from "../lib/dom";
import { formatZoom, scaleBar } from "./scale";
import type { Stage } from "./stage";

const MARGIN = 12;
const LABEL_HEIGHT = 30;

/** The view as it is on the screen, with its scale bar. It names neither slide nor patient. */
export function snapshot(stage: Stage): HTMLCanvasElement {
  const { x: width, y: height } = stage.screenSize;
  const canvas = h("canvas", { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  for (const layer of stage.viewer.canvas.querySelectorAll("canvas")) {
    context.filter = layer.style.filter || "none";
    context.drawImage(layer, 0, 0, width, height);
  }
  Object.assign(context, { filter: "none", font: "14px system-ui", textAlign: "center" });

  let top = height - MARGIN - LABEL_HEIGHT;
  const label = (text: string, left: number, size: number) => {
    context.fillStyle = "#fff";
    context.fillRect(left, top, size + 2 * MARGIN, LABEL_HEIGHT);
    context.fillStyle = "#000";
    context.fillText(text, left + MARGIN + size / 2, top + 18);
  };
  const bar = scaleBar(stage.image, stage.view(), 160);
  label(bar.text, MARGIN, bar.width);
  context.fillRect(2 * MARGIN, top + 23, bar.width, 3);

  const notes = [
    stage.image.synthetic && "Synthetic slide",
    ...stage.captions.values(),
    formatZoom(stage.image, stage.view().scale),
  ];
  const said = notes.filter(Boolean) as string[];
  const fits = context.measureText(said.join(" · ")).width < width - bar.width - 7 * MARGIN;
  for (const caption of fits ? [said.join(" · ")] : said.reverse()) {
    const size = context.measureText(caption).width;
    label(caption, width - 3 * MARGIN - size, size);
    top -= LABEL_HEIGHT;
  }
  return canvas;
}

/** Saves the stages side by side as one PNG. */
export function saveSnapshot(stages: Stage[]): void {
  const parts = stages.map(snapshot);
  const canvas = h("canvas", {
    width: parts.reduce((sum, { width }) => sum + width, 0),
    height: parts[0]?.height,
  });
  let left = 0;
  for (const part of parts) {
    canvas.getContext("2d")?.drawImage(part, left, 0);
    left += part.width;
  }
  canvas.toBlob((png) => download(png as Blob, "snapshot.png"));
}
