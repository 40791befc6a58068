import { carryOn, connectForms, connectScaleFields, onSubmit } from "../cases/forms";
import { api } from "../lib/api";
import { find, pageData } from "../lib/dom";
import { Toolbox } from "../marks/toolbox";
import { openViewer } from "../viewer/controls";
import { outline } from "../viewer/paths";
import type { Point } from "../viewer/stage";

const SHORTEST_SCREEN = 10;

const stage = openViewer(pageData("image"));
const form = find<HTMLFormElement>("#scale");
const [length, unit] = [find<HTMLInputElement>("#length"), find<HTMLSelectElement>("#unit")];
const fill = connectScaleFields(form);
const numberIn = (field: HTMLInputElement) => Number(field.value.replace(",", "."));

let line: Point[] = [];
const endsOf = (points: Point[]) => [points[0], points.at(-1)] as [Point, Point];

function pixelsAlong(points: Point[]): number {
  const [from, to] = endsOf(points);
  return Math.hypot(to.x - from.x, to.y - from.y);
}

function paint(context: CanvasRenderingContext2D, pixel: number, points: Point[]): void {
  const path = new Path2D();
  for (const { x, y } of endsOf(points)) path.lineTo(x, y);
  outline(context, path, "#ffd600", 2 * pixel);
}

function measure(): void {
  const microns = numberIn(length) * Number(unit.value);
  fill(microns > 0 ? String(Number((microns / pixelsAlong(line)).toPrecision(4))) : "");
}

const repaint = stage.addLayer((context, pixel) => line.length && paint(context, pixel, line));
const toolbox = new Toolbox(stage, {
  line: {
    hasBrush: false,
    preview: (context, pixel, { points }) => paint(context, pixel, points),
    finish({ points }) {
      if (pixelsAlong(points) * stage.view().scale < SHORTEST_SCREEN) return;
      line = points;
      find("#known").hidden = false;
      find("#known output").textContent = Math.round(pixelsAlong(line)).toLocaleString("en");
      // The viewer takes the focus as the button comes up.
      setTimeout(() => length.focus());
      if (length.value) measure();
      repaint();
    },
  },
});
find("#draw").addEventListener("click", () => toolbox.take("line"));
length.addEventListener("input", measure);
unit.addEventListener("change", measure);

/** A slip of a factor of ten is easier to see in millimetres than in microns per pixel. */
function showImpliedSize(): void {
  const across = numberIn(find("[name=mpp_x]"));
  const down = numberIn(find("[name=mpp_y]")) || across;
  const [, , width, height] = stage.image.bounds;
  const mm = (microns: number) => Number((microns / 1000).toPrecision(3));
  find("#implied").textContent =
    across > 0 ? `At this scale the picture measures ${mm(width * across)} × ${mm(height * down)} mm.` : "";
}
form.addEventListener("input", showImpliedSize);
showImpliedSize();

connectForms();
onSubmit(form, async (values) => {
  await api("PUT", form.action, values);
  carryOn("Scale saved.");
});
