import type { Geometry } from "geojson";
import { find, pageData } from "../lib/dom";
import { type RecordedView, Replay } from "../tracking/replay";
import { showRois } from "../tracking/rois";
import { activate, openViewer, stages } from "../viewer/controls";
import { bindKey } from "../viewer/keys";
import type { SlideImage, Stage } from "../viewer/stage";

const { slides, views, rois } = pageData<{
  slides: SlideImage[];
  views: RecordedView[];
  rois: Record<string, Geometry[]>;
}>("replay");
const panes = document.querySelectorAll<HTMLElement>(".pane");
const opened = slides.map((image, at) => openViewer(image, panes[at]));

function bringForward(stage: Stage): void {
  for (const [at, other] of opened.entries()) panes[at]?.classList.toggle("behind", other !== stage);
  stages.all = [stage];
  activate(stage);
}

bringForward(opened[0] as Stage);
await Promise.all(opened.map((stage) => stage.opened));
for (const stage of opened) showRois(stage, rois[stage.image.id] ?? [], find("#show-rois"));
const replay = new Replay(opened, views);
replay.reached.on(bringForward);
find("#replay-bar").append(replay.controls);
bindKey("P", "Play or pause", () => replay.toggle());
bindKey(",", "The view before", () => replay.step(-1));
bindKey(".", "The next view", () => replay.step(1));
