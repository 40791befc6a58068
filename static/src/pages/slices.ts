import type { MultiPolygon } from "geojson";
import { ApiError, api } from "../lib/api";
import { find, h, pageData, swatch } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { Toolbox } from "../marks/toolbox";
import type { Tool } from "../marks/tools";
import { openViewer } from "../viewer/controls";
import { bindButton } from "../viewer/keys";
import { outline, pathOf } from "../viewer/paths";

interface Slice {
  number: number;
  geometry: MultiPolygon;
  area_mm2: number | null;
  centre: [number, number];
}

interface Slices {
  version: number;
  slices: Slice[];
}

// Distinct on pink and purple, and from each other for colour-blind readers.
const COLOURS = ["#00e5ff", "#ffd600", "#00e676", "#ff9100", "#82b1ff"];
const MAX_POINTS = 1000;

const stage = openViewer(pageData("image"));
const url = `/api/slides/${stage.image.id}/slices/`;
const chosen = new Set<number>();
const colourOf = (number: number) => COLOURS[(number - 1) % COLOURS.length] as string;
let state = pageData<Slices>("slices");

const repaint = stage.addLayer((context, pixel) => {
  for (const { number, geometry } of state.slices) {
    context.fillStyle = `${colourOf(number)}${chosen.has(number) ? "80" : "1f"}`;
    context.fill(pathOf(geometry), "evenodd");
    outline(context, pathOf(geometry), colourOf(number), (chosen.has(number) ? 3.5 : 2) * pixel);
  }
  // Numbers stay upright however the slide is turned.
  context.setTransform(new DOMMatrix().scale(devicePixelRatio));
  Object.assign(context, { font: "bold 15px sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const { number, centre } of state.slices) {
    const { x, y } = stage.slideToScreen().transformPoint({ x: centre[0], y: centre[1] });
    const disc = new Path2D();
    disc.arc(x, y, 14, 0, 2 * Math.PI);
    context.fillStyle = "#1c212c";
    context.fill(disc);
    context.fillStyle = colourOf(number);
    context.fillText(String(number), x, y + 1);
  }
});

function showChoice(): void {
  for (const box of document.querySelectorAll<HTMLInputElement>("#slice-list input")) {
    box.checked = chosen.has(Number(box.value));
  }
  find<HTMLButtonElement>("#merge").disabled = chosen.size < 2;
  find<HTMLButtonElement>("#delete").disabled = !chosen.size;
  repaint();
}

function toggle(number: number): void {
  if (!chosen.delete(number)) chosen.add(number);
  showChoice();
}

function show(slices: Slices): void {
  state = slices;
  chosen.clear();
  const rows = state.slices.map(({ number, area_mm2 }) =>
    h(
      "label",
      {},
      h("input", { type: "checkbox", value: String(number), onchange: () => toggle(number) }),
      swatch(colourOf(number)),
      `Slice ${number}`,
      area_mm2 !== null && h("small", {}, `${Number(area_mm2.toPrecision(2))} mm²`),
    ),
  );
  find("#slice-list").replaceChildren(...rows);
  find("#no-slices").hidden = rows.length > 0;
  find<HTMLButtonElement>("#undo").disabled = state.version === 0;
  showChoice();
}

let queue = Promise.resolve();

/** Corrections go one at a time, since each names the version that the one before it made. */
function correct(action: string, details: { points?: number[][]; numbers?: number[] } = {}): void {
  const status = find("#save-state");
  // Numbers mean the slices that are on show now.
  const seen = details.numbers && state.version;
  queue = queue.then(async () => {
    status.textContent = "Saving…";
    try {
      show(await api("POST", url, { action, version: seen ?? state.version, ...details }));
      Object.assign(status, { textContent: "Saved" }).dataset.state = "saved";
    } catch (error) {
      showProblem(error);
      Object.assign(status, { textContent: "The last change was not made" }).dataset.state = "unsaved";
      if (error instanceof ApiError && error.status === 409)
        await api<Slices>("GET", url).then(show, showProblem);
    }
  });
}

function freehand(action: string, colour: string, closed: boolean): Tool {
  return {
    hasBrush: false,
    preview(context, pixel, { points }) {
      const path = new Path2D();
      for (const { x, y } of points) path.lineTo(x, y);
      if (closed) path.closePath();
      outline(context, path, colour, 2 * pixel);
    },
    finish({ points }) {
      const step = Math.ceil(points.length / MAX_POINTS);
      const kept = points.filter((_, index) => index % step === 0 || index === points.length - 1);
      if (kept.length > 1) correct(action, { points: kept.map(({ x, y }) => [x, y]) });
    },
  };
}

new Toolbox(stage, {
  add: freehand("add", "#fff", true),
  remove: freehand("remove", "#ff5252", true),
  split: freehand("split", "#fff", false),
});

const probe = h("canvas").getContext("2d") as CanvasRenderingContext2D;
stage.viewer.addHandler("canvas-click", ({ quick, originalEvent }) => {
  if (!quick || find("[data-tool=move]").ariaPressed !== "true") return;
  const { x, y } = stage.pointAt(originalEvent as PointerEvent);
  const hit = state.slices.find(({ geometry }) => probe.isPointInPath(pathOf(geometry), x, y, "evenodd"));
  if (hit) toggle(hit.number);
});

bindButton(find("#merge"), () => chosen.size > 1 && correct("merge", { numbers: [...chosen] }));
bindButton(find("#delete"), () => chosen.size && correct("delete", { numbers: [...chosen] }));
bindButton(find("#undo"), () => state.version && correct("undo"));
find("#find").addEventListener("click", () => correct("find"));
show(state);
