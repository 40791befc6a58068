import type { Point } from "../viewer/stage";

const LONGEST = 48;
const HEIGHT = 22;
const GAP = 3;
/** How many rows a plate may move to get clear of the others. */
const MOST_STEPS = 6;

let waiting: ((plates: DOMRect[]) => void)[] | null = null;

/** The captions of all that `paint` draws go on top of its lines, and clear of each other. */
export function paintCaptionsLast(paint: () => void): void {
  const captions: NonNullable<typeof waiting> = [];
  waiting = captions;
  try {
    paint();
  } finally {
    waiting = null;
  }
  const plates: DOMRect[] = [];
  for (const caption of captions) caption(plates);
}

/** Whether this point of the slide is on the canvas. */
export function isInSight(context: CanvasRenderingContext2D, at: Point): boolean {
  const { x, y } = context.getTransform().transformPoint(at);
  return x >= 0 && y >= 0 && x <= context.canvas.width && y <= context.canvas.height;
}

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
  const staysOnCanvas = isInSight(context, at);
  const angle = Math.atan2(anchor.y - other.y, anchor.x - other.x);
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];

  function paint(plates: DOMRect[]): void {
    context.save();
    context.setTransform(zoom, 0, 0, zoom, 0, 0);
    Object.assign(context, {
      font: "600 13px system-ui, sans-serif",
      textAlign: "center",
      textBaseline: "middle",
    });
    const width = context.measureText(shown).width + 14;
    const away = 8 + Math.min(width / 2 / Math.abs(cos), HEIGHT / 2 / Math.abs(sin));
    const [x, y] = [anchor.x / zoom + cos * away, anchor.y / zoom + sin * away];
    const plate = new DOMRect(x - width / 2, y - HEIGHT / 2, width, HEIGHT);
    if (staysOnCanvas) {
      const left = Math.max(0, Math.min(plate.x, context.canvas.width / zoom - width));
      // Pushed back from the edge, it would lie on what it names.
      if (Math.abs(left - plate.x) > 8 && Math.abs(sin * away) < HEIGHT / 2)
        plate.y = anchor.y / zoom - HEIGHT - 10;
      plate.x = left;
      plate.y = Math.max(0, Math.min(plate.y, context.canvas.height / zoom - HEIGHT));
    }
    for (let step = 0; step < MOST_STEPS; step++) {
      const under = plates.find((each) => overlap(each, plate));
      if (!under) break;
      plate.y = under.y + (sin < 0 ? -1 : 1) * (HEIGHT + GAP);
    }
    plates.push(plate);
    context.beginPath();
    context.roundRect(plate.x, plate.y, width, HEIGHT, 5);
    context.fillStyle = "#1c212cf2";
    context.fill();
    context.fillStyle = "#fff";
    context.fillText(shown, plate.x + width / 2, plate.y + HEIGHT / 2 + 1);
    context.restore();
  }
  if (waiting) waiting.push(paint);
  else paint([]);
}

const overlap = (a: DOMRect, b: DOMRect) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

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
