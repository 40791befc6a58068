import { find, h, swatch } from "../lib/dom";
import { paintPreview } from "../marks/tools";
import type { Stage } from "../viewer/stage";
import { type Draft, type ReadShape, readings, type SlideReadings, sources } from "./readings";

/** The experts' measurements and ulceration, to choose among. They are the case's, so all slides' are listed. */
export function addMeasurementChoices(stage: Stage, here: SlideReadings, draft: Draft) {
  const { choices } = draft;
  const all = readings.slides.flatMap((slide) => slide.measurements.map((one) => ({ ...one, slide })));
  const byTitle = [...Map.groupBy(all, ({ title }) => title)].sort(([a], [b]) => a.localeCompare(b));
  /** Where only one expert measured a thing there is nothing to settle, so it starts out ticked. */
  const isKept = ({ id, title, source, kept }: (typeof all)[number]) =>
    readings.objection
      ? kept
      : (choices.measurements[id] ?? all.every((other) => other.title !== title || other.source === source));

  let pointedAt: ReadShape | undefined;
  const repaint = stage.addLayer((context, pixel) => {
    if (pointedAt) paintPreview(context, pixel, pointedAt.geometry, "#fff", false);
  });
  function pointAt(id?: string): void {
    pointedAt = here.shapes.flat().find((shape) => shape.id === id);
    repaint();
  }

  function row(one: (typeof all)[number]): HTMLElement {
    const box = h("input", { type: "checkbox", checked: isKept(one), disabled: Boolean(readings.objection) });
    box.onchange = () => draft.change({ measurements: { ...choices.measurements, [one.id]: box.checked } });
    const { name, colour = "" } = sources[one.source] ?? {};
    const where = one.slide === here ? "" : ` on ${one.slide.name}`;
    const hover = { onpointerenter: () => pointAt(one.id), onpointerleave: () => pointAt() };
    return h("label", hover, box, swatch(colour), ` ${name}${where}: `, h("strong", {}, one.text));
  }
  find("#measured").hidden = !all.length;
  find("#measured > div").append(
    ...byTitle.map(([title, own]) => h("fieldset", {}, h("legend", {}, title), ...own.map(row))),
  );

  const ulceration = document.querySelector<HTMLSelectElement>("#consensus-ulceration");
  if (ulceration) {
    const [agreed = "", ...others] = new Set(Object.values(readings.ulceration));
    ulceration.value = choices.ulceration ?? (others.length ? "" : agreed);
    ulceration.onchange = () => draft.change({ ulceration: ulceration.value });
  }

  return {
    decision: () => ({
      kept_measurements: all.filter(isKept).map(({ id }) => id),
      ulceration: ulceration ? ulceration.value || null : undefined,
    }),
    /** What some expert gave, and the case would be left without. */
    missing: () => [
      ...byTitle.filter(([, own]) => !own.some(isKept)).map(([title]) => title),
      ...(ulceration && !ulceration.value ? ["Ulceration"] : []),
    ],
  };
}
