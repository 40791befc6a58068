import { find, pageData } from "../lib/dom";
import { copy } from "../lib/invite";
import { openViewer, stages } from "../viewer/controls";
import { bindButton, bindKey } from "../viewer/keys";
import type { SlideImage, Stage, View } from "../viewer/stage";
import { coupling } from "../viewer/sync";
import { addressHasView, keepViewInAddress } from "../viewer/view-link";

const panes = document.querySelectorAll<HTMLElement>(".pane");
const [left, right] = pageData<SlideImage[]>("images").map((image, i) => openViewer(image, panes[i])) as [
  Stage,
  Stage,
];
const wasLinkedTo = addressHasView("right");
const writers = [keepViewInAddress(left, "left"), keepViewInAddress(right, "right")];
const together = find<HTMLInputElement>("#together");
const follow = new Map<Stage, () => View>();

function couple(): void {
  follow.clear();
  if (together.checked) follow.set(left, coupling(left, right)).set(right, coupling(right, left));
}

await Promise.all([left.opened, right.opened]);
const [leftScale, rightScale] = [left.image.mpp?.[0], right.image.mpp?.[0]];
if (!wasLinkedTo && leftScale && rightScale) {
  // The same magnification on both sides, at which each slide fits.
  const perMicron = Math.min(left.view().scale / leftScale, right.view().scale / rightScale);
  left.show({ scale: perMicron * leftScale }, true);
  right.show({ scale: perMicron * rightScale }, true);
}
couple();
together.addEventListener("change", couple);
bindKey("T", "Move the slides together or apart", () => together.click());

for (const [leader, follower] of [
  [left, right],
  [right, left],
] as const) {
  leader.moved.on(() => {
    const view = leader === stages.active && follow.get(leader)?.();
    if (view) follower.show(view, true);
  });
}

bindButton(find("#copy-link"), () => {
  for (const write of writers) write();
  void copy(location.href);
});
