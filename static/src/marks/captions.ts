import type { Point } from "../viewer/stage";

const LONGEST = 48;
const HEIGHT = 22;

/** Upright text on a dark plate, however the slide is turned. The plate lies beside `at`, away from `clearOf`. */
export function paintCaption(
  context: CanvasRenderingContext2D,
  pixel: number,
  text: string,
  at: Point,
  clearOf: Point,
): void {
  const toCanvas = context.getTransform();
  const [anchor, other] = [toCanvas.transformPoint(at), toCanvas.transformPoint(clearOf)];
  const zoom = Math.hypot(toCanvas.a, toCanvas.b) * pixel;
  const words = text.replace(/\s+/g, " ");
  const shown = words.length > LONGEST ? `${words.slice(0, LONGEST - 1)}…` : words;
  context.save();
  context.setTransform(zoom, 0, 0, zoom, anchor.x, anchor.y);
  Object.assign(context, {
    font: "600 13px system-ui, sans-serif",
    textAlign: "center",
    textBaseline: "middle",
  });
  const width = context.measureText(shown).width + 14;
  const angle = Math.atan2(anchor.y - other.y, anchor.x - other.x);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const away = 8 + Math.min(width / 2 / Math.abs(cos), HEIGHT / 2 / Math.abs(sin));
  context.translate(cos * away, sin * away);
  context.beginPath();
  context.roundRect(-width / 2, -HEIGHT / 2, width, HEIGHT, 5);
  context.fillStyle = "#1c212ce6";
  context.fill();
  context.fillStyle = "#fff";
  context.fillText(shown, 0, 1);
  context.restore();
}

export function paintHandle(
  context: CanvasRenderingContext2D,
  { x, y }: Point,
  radius: number,
  pixel: number,
  fillStyle = "#fff",
): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle, strokeStyle: "#1c212c", lineWidth: 1.2 * pixel });
  context.fill();
  context.stroke();
}
