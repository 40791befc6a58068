import { find, h } from "../lib/dom";
import { addDisplayControls } from "./display";
import { bindButton, bindKey, explainKey } from "./keys";
import { formatZoom, scaleBar } from "./scale";
import { saveSnapshot } from "./snapshot";
import { type SlideImage, Stage } from "./stage";

const OBJECTIVES = [2, 4, 10, 20, 40];
const UNCALIBRATED_SCALES = [0.1, 0.25, 0.5, 1];
const PAN_SHARE = 0.25;

/** The stages on the page. The controls act on the one that was touched last. */
export const stages = { all: [] as Stage[], active: undefined as unknown as Stage };

/** Opens a slide in the frame of viewer/base.html, with the controls that every role has. */
export function openViewer(image: SlideImage, pane: HTMLElement = find(".pane")): Stage {
  const stage = new Stage(find(".stage", pane), image);
  stages.all.push(stage);
  addScaleBar(stage, pane);
  if (image.synthetic) find("#synthetic").hidden = false;
  stage.moved.on(() => stage === stages.active && showZoom(stage));
  for (const name of ["pointerdown", "wheel"]) pane.addEventListener(name, () => activate(stage), true);
  if (stages.all.length === 1) {
    activate(stage);
    addNavigation();
    addDisplayControls(stages);
    bindButton(find("#snapshot"), () => saveSnapshot(stages.all));
    bindButton(find("#show-keys"), () => find<HTMLDialogElement>("#keys").showModal());
  }
  return stage;
}

export function activate(stage: Stage): void {
  if (stage === stages.active) return;
  stages.active = stage;
  const { mpp } = stage.image;
  const scales = mpp ? OBJECTIVES.map((objective) => (objective * mpp[0]) / 10) : UNCALIBRATED_SCALES;
  const button = (scale: number) =>
    h("button", { onclick: () => stage.show({ scale }) }, formatZoom(stage.image, scale));
  find("#objectives").replaceChildren(...scales.map(button));
  if (stage.viewer.isOpen()) showZoom(stage);
}

function showZoom(stage: Stage): void {
  const zoom = formatZoom(stage.image, stage.view().scale);
  if (find("#zoom").textContent !== zoom) find("#zoom").textContent = zoom;
  for (const button of find("#objectives").children) button.ariaPressed = String(button.textContent === zoom);
}

function addScaleBar(stage: Stage, pane: HTMLElement): void {
  const bar = find(".scale-bar", pane);
  stage.moved.on(() => {
    const { width, text } = scaleBar(stage.image, stage.view(), 160);
    bar.style.width = `${width}px`;
    bar.textContent = text;
  });
  find(".uncalibrated", pane).hidden = Boolean(stage.image.mpp);
}

function addNavigation(): void {
  const directions = { Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] } as const;
  for (const [name, [x, y]] of Object.entries(directions)) {
    const pan = (share: number) => () => {
      const size = stages.active.screenSize;
      stages.active.panBy({ x: x * share * size.x, y: y * share * size.y });
    };
    bindKey(`Arrow${name}`, null, pan(PAN_SHARE));
    bindKey(`Shift+Arrow${name}`, null, pan(0.9));
  }
  explainKey("← ↑ → ↓", "Move the slide; with Shift, by a whole field");
  bindKey("+", "Zoom in", () => stages.active.zoomBy(2));
  bindKey("=", null, () => stages.active.zoomBy(2));
  bindKey("-", "Zoom out", () => stages.active.zoomBy(0.5));
  bindButton(find("#fit"), () => stages.active.fit());
}
