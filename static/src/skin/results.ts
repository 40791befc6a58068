import { find, h } from "../lib/dom";
import type { Bench } from "../workbench/bench";
import type { Measured, Values } from "./values";

/** Of the window, when a measurement is shown. */
const FILL = 0.6;
// In pixels, around a point or a short line.
const SMALLEST_BOX = 300;

/** Shows the place on this slide. On another, the page opens there. */
function goTo({ stage }: Bench, { slide, bounds }: Pick<Measured, "slide" | "bounds">): void {
  const [left, top, width, height] = bounds ?? stage.image.bounds;
  const [x, y] = [left + width / 2, top + height / 2];
  const side = Math.max(SMALLEST_BOX, Math.hypot(width, height));
  const scale = (FILL * Math.min(stage.screenSize.x, stage.screenSize.y)) / side;
  if (slide === stage.image.id) stage.show({ x, y, scale });
  else location.assign(`/slides/${slide}/?measure#view=${x},${y},${scale}`);
}

const iconButton = (icon: string, title: string, onclick: () => void) =>
  h("button", { className: `icon ${icon}`, title, ariaLabel: title, onclick });

function removeButton({ store }: Bench, shape: string | null): HTMLElement | null {
  if (!shape || !store.shapes.has(shape)) return null;
  return iconButton("icon-trash-2", "Delete this measurement", () => store.edit([{ shape, state: null }]));
}

function row(bench: Bench, title: string, one: Measured, ...more: (Node | null)[]): HTMLElement {
  const elsewhere = one.slide === bench.stage.image.id ? "" : `on ${one.slide_name}`;
  const source = [one.by.join(", "), elsewhere].filter(Boolean).join(" · ");
  return h(
    "div",
    { className: "result" },
    h("div", {}, h("small", {}, title), h("strong", {}, one.text), source && h("small", {}, source)),
    ...more,
    one.bounds && iconButton("icon-locate", `Go there: ${title}`, () => goTo(bench, one)),
  );
}

function cutAtBase({ store }: Bench, id: string | null): HTMLElement | null {
  const shape = store.shapes.get(id ?? "");
  if (!shape) return null;
  const box = h("input", { type: "checkbox", checked: shape.details?.at_least === true });
  box.onchange = () => {
    const now = store.shapes.get(shape.id);
    if (now) store.edit([{ shape: now.id, state: { ...now, details: { at_least: box.checked } } }]);
  };
  return h("label", {}, box, "Cut at its base");
}

/** The case's values, and under them every measurement that they come from. */
export function showResults(bench: Bench, values: Values): void {
  const { breslow, t_category, mitoses, margins, thicknesses, clearances, problems, warnings } = values;
  const fill = (id: string, ...parts: (HTMLElement | null | false)[]) =>
    find(id).replaceChildren(...parts.filter((part) => part instanceof Node));
  const note = (text: string) => h("small", { className: "muted" }, text);

  const stage = t_category ? h("span", { className: "badge", id: "t-category" }, t_category) : null;
  fill(
    "#breslow-result",
    breslow ? row(bench, "Breslow thickness", breslow, stage) : stage,
    breslow && cutAtBase(bench, breslow.shape),
  );
  fill("#margin-results", ...margins.map((one) => row(bench, one.title, one)));
  fill(
    "#mitoses-result",
    mitoses && row(bench, "Dermal mitoses", mitoses),
    ...(mitoses?.notes ?? []).map(note),
  );
  fill(
    "#measuring-problems",
    ...problems.map(({ message, needs_scale, slide, shape }) =>
      h(
        "p",
        { className: "notice error" },
        `${message} `,
        needs_scale
          ? h("a", { href: `/slides/${slide}/calibrate/` }, "Set the scale")
          : removeButton(bench, shape),
      ),
    ),
    ...warnings.map((text) => h("p", { className: "notice" }, text)),
  );
  fill(
    "#every-measurement > div",
    ...thicknesses.flatMap((one) => [
      row(bench, "Thickness", one, removeButton(bench, one.shape)),
      one.shape !== breslow?.shape && cutAtBase(bench, one.shape),
    ]),
    ...clearances.map((one) => row(bench, one.title, one, removeButton(bench, one.shape))),
  );
  find("#every-measurement").hidden = !thicknesses.length && !clearances.length;
  find("#no-thickness").hidden = Boolean(breslow) && !values.findings.no_thickness?.value;
  find("#tumour-outlined").hidden = !values.has_tumour_marks;
  find("#no-mitoses").hidden = Boolean(mitoses);
}
