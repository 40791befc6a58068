// One person's view, as another's window shows it.
import { find } from "../lib/dom";
import type { Stage } from "./stage";

/** x, y, width, height, rotation and flip. */
export type SharedView = [number, number, number, number, number, number];

export function sharedView(stage: Stage): SharedView {
  const { x, y, scale, rotation, flipped } = stage.view(true);
  return [x, y, stage.screenSize.x / scale, stage.screenSize.y / scale, rotation, Number(flipped)];
}

/** All that the leader sees stays in sight, whatever the shape of this window. */
export function showShared(stage: Stage, view: SharedView, immediately = false): void {
  const [x, y, width, height, rotation, flipped] = view;
  if (width <= 0 || height <= 0) return;
  const scale = Math.min(stage.screenSize.x / width, stage.screenSize.y / height);
  stage.show({ x, y, scale, rotation, flipped: flipped === 1 }, immediately);
}

/** Reports the pointer's place on the slide, and none when it leaves. */
export function onPointer(stage: Stage, report: (pointer: [] | [number, number]) => void): void {
  stage.element.addEventListener("pointerleave", () => report([]));
  stage.element.addEventListener("pointermove", (event) => {
    const { x, y } = stage.pointAt(event);
    report([x, y]);
  });
}

/** Calls back when the user steers by themselves. */
export function onSteering(steered: (event: Event) => void): void {
  for (const name of ["pointerdown", "wheel"]) find("main").addEventListener(name, steered, true);
  document.addEventListener(
    "keydown",
    (event) => /^(Arrow|Escape|[-+=h]$)/.test(event.key) && steered(event),
  );
}

export function paintPointer(
  context: CanvasRenderingContext2D,
  [x, y]: number[],
  user: string,
  colour: string,
): void {
  const tip = context.getTransform().transformPoint({ x, y });
  context.save();
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, tip.x, tip.y);
  Object.assign(context, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 1.5, font: "12px system-ui" });
  const arrow = new Path2D("M0 0L13 6L7 8L5 14Z");
  context.stroke(arrow);
  context.fill(arrow);
  context.fillRect(10, 12, context.measureText(user).width + 10, 18);
  context.fillStyle = "#fff";
  context.fillText(user, 15, 25);
  context.restore();
}
