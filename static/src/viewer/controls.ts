import { find, h } from "../lib/dom";
import { bindButton, bindKey, explainKey } from "./keys";
import { formatObjective, objectiveOf, scaleBar } from "./scale";
import { type SlideImage, Stage } from "./stage";

const OBJECTIVES = [2, 4, 10, 20, 40];
const PAN_SHARE = 0.25;

/** Opens a slide in the frame of viewer/base.html, with the controls that every role has. */
export function openViewer(image: SlideImage): Stage {
  const stage = new Stage(find("#stage"), image);
  addZoomBar(stage);
  addScaleBar(stage);
  addNavigationKeys(stage);
  find("#synthetic").hidden = !image.synthetic;
  bindButton(find("#show-keys"), () => find<HTMLDialogElement>("#keys").showModal());
  return stage;
}

function addZoomBar(stage: Stage): void {
  const { mpp } = stage.image;
  const steps = mpp
    ? OBJECTIVES.map((objective) => ({ text: `${objective}×`, scale: (objective * mpp[0]) / 10 }))
    : [0.1, 0.25, 0.5, 1].map((scale) => ({ text: `${scale * 100}%`, scale }));
  const buttons = steps.map(({ text, scale }) => h("button", { onclick: () => stage.show({ scale }) }, text));
  find("#objectives").append(...buttons);
  bindButton(find("#fit"), () => stage.fit());
  stage.moved.on(() => {
    const { scale } = stage.view();
    const objective = objectiveOf(stage.image, scale);
    find("#zoom").textContent = objective ? formatObjective(objective) : `${Math.round(scale * 100)}%`;
    steps.forEach((step, index) => {
      buttons[index]?.setAttribute("aria-pressed", String(Math.abs(step.scale / scale - 1) < 0.02));
    });
  });
}

function addScaleBar(stage: Stage): void {
  const bar = find("#scale-bar");
  stage.moved.on(() => {
    const { width, text } = scaleBar(stage.image, stage.view(), 160);
    bar.style.width = `${width}px`;
    bar.textContent = text;
  });
  find("#uncalibrated").hidden = Boolean(stage.image.mpp);
}

function addNavigationKeys(stage: Stage): void {
  const directions = { Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] } as const;
  for (const [name, [x, y]] of Object.entries(directions)) {
    const pan = (share: number) => () =>
      stage.panBy({ x: x * share * stage.screenSize.x, y: y * share * stage.screenSize.y });
    bindKey(`Arrow${name}`, null, pan(PAN_SHARE));
    bindKey(`Shift+Arrow${name}`, null, pan(0.9));
  }
  explainKey("← ↑ → ↓", "Move the slide; with Shift, by a whole field");
  bindKey("+", "Zoom in", () => stage.zoomBy(2));
  bindKey("=", null, () => stage.zoomBy(2));
  bindKey("-", "Zoom out", () => stage.zoomBy(0.5));
}
