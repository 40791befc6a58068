import { find } from "../lib/dom";
import type { LiveSocket } from "../lib/socket";
import { onSteering, paintPointer, showShared } from "../viewer/following";
import { bindButton, isTyping } from "../viewer/keys";
import type { Lead, Message } from "./messages";
import type { Screen } from "./screen";

const TAP_PIXELS = 8;
const POINTER_COLOUR = "#1f3a93";

/** A trainee's view follows the teacher's, until they steer by themselves. */
export function followTeacher(screen: Screen, socket: LiveSocket<Message>): void {
  const [banner, rejoin] = [find("#following"), find("#rejoin")];
  const teacher = banner.dataset.teacher ?? "";
  let following = true;
  let latest: Lead | null = null;
  let repaint = () => {};
  const lead = () => (latest?.slide === screen.stage?.image.id ? latest : null);

  function keepUp(immediately = false): void {
    const view = lead()?.view;
    if (following && view && screen.stage?.viewer.isOpen()) showShared(screen.stage, view, immediately);
  }
  function follow(wanted: boolean, immediately = false): void {
    if (wanted !== following) socket.send({ following: wanted });
    following = wanted;
    find("span", banner).textContent = following ? `Following ${teacher}` : "Looking by yourself";
    rejoin.hidden = following;
    keepUp(immediately);
  }

  follow(true);
  bindButton(rejoin, () => follow(true));
  socket.opened.on(() => socket.send({ following }));
  socket.received.on((message) => {
    if (message.type !== "view") return;
    const moved = String(message.view) !== String(latest?.view);
    latest = message;
    if (moved) keepUp();
    repaint();
  });
  screen.opened.on((stage) => {
    follow(true, true);
    stage.viewer.addHandler("after-resize", () => setTimeout(keepUp));
    // A tap may be an answer, so only a drag, a pinch or a double click breaks away.
    let dragged = 0;
    stage.viewer.addHandler("canvas-press", () => {
      dragged = 0;
    });
    stage.viewer.addHandler("canvas-drag", ({ delta }) => {
      dragged += Math.hypot(delta.x, delta.y);
      if (dragged > TAP_PIXELS) follow(false);
    });
    stage.viewer.addHandler("canvas-pinch", () => follow(false));
    stage.viewer.addHandler("canvas-double-click", () => follow(false));
    repaint = stage.addLayer((context) => {
      const pointer = lead()?.pointer;
      if (pointer?.length) paintPointer(context, pointer, teacher, POINTER_COLOUR);
    });
    repaint();
  });
  onSteering((event) => {
    const target = event.target as Element;
    const onSlide = target.closest(".stage") && !target.closest(".navigator");
    if (event.type === "pointerdown" && (onSlide || banner.contains(target))) return;
    if (!(event instanceof KeyboardEvent && isTyping(event))) follow(false);
  });
}
