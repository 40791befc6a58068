import { api } from "../lib/api";
import { find, h, swatch } from "../lib/dom";
import { onPress } from "../lib/toast";
import { Toolbox } from "../marks/toolbox";
import { boxOf, paintPreview } from "../marks/tools";
import { outline, pathOf, ROI_COLOUR } from "../viewer/paths";
import type { Stage } from "../viewer/stage";
import { showTab } from "../workbench/tabs";
import { addMeasurementChoices } from "./measurements";
import { type Draft, isConflict, readings, type SlideReadings, sources } from "./readings";

const counted = (count: number, one: string, many: string) => `${count} ${count === 1 ? one : many}`;

/** The consensus diagnosis and ROIs, and the button that sets them. */
export function addConsensus(stage: Stage, slide: SlideReadings, draft: Draft): void {
  const { choices } = draft;
  const offered = slide.shapes.flatMap((shapes, number) =>
    shapes.filter(({ kind }) => kind === "roi").map((roi) => ({ ...roi, source: sources[number] })),
  );
  const drawn = () => choices.drawn_rois.filter((roi) => roi.slide === slide.id);
  let pointedAt: (typeof offered)[number] | null = null;
  const repaint = stage.addLayer((context, pixel) => {
    const kept = offered.filter(({ id }) => choices.kept_rois.includes(id));
    for (const geometry of [...[...kept, ...drawn()].map((roi) => roi.geometry), ...slide.consensus_rois])
      outline(context, pathOf(geometry), ROI_COLOUR, 3.5 * pixel);
    if (pointedAt) paintPreview(context, pixel, pointedAt.geometry, pointedAt.source?.colour ?? ROI_COLOUR);
  });
  const measured = addMeasurementChoices(stage, slide, draft);
  if (readings.objection) {
    const settled = slide.consensus_rois.length;
    find("#rois").append(
      settled ? `${counted(settled, "region is", "regions are")} outlined in yellow.` : "None.",
    );
    return;
  }

  function pointAt(roi: typeof pointedAt): void {
    pointedAt = roi;
    repaint();
  }
  const picks = offered.map((roi) => {
    const box = h("input", { type: "checkbox", checked: choices.kept_rois.includes(roi.id) });
    box.onchange = () => {
      const others = choices.kept_rois.filter((id) => id !== roi.id);
      draft.change({ kept_rois: box.checked ? [...others, roi.id] : others });
    };
    const hover = { onpointerenter: () => pointAt(roi), onpointerleave: () => pointAt(null) };
    return h("label", hover, box, swatch(roi.source?.colour ?? ""), ` ${roi.source?.name}`);
  });
  const own = h("div");
  find("#rois").append(...picks, own);

  new Toolbox(stage, {
    roi: {
      hasBrush: false,
      preview(context, pixel, drag) {
        const geometry = boxOf(stage, "rectangle", drag);
        if (geometry) paintPreview(context, pixel, geometry, ROI_COLOUR, false);
      },
      finish(drag) {
        const geometry = boxOf(stage, "rectangle", drag);
        if (geometry) draft.change({ drawn_rois: [...choices.drawn_rois, { slide: slide.id, geometry }] });
        showTab("consensus");
      },
    },
  });

  const diagnosis = find<HTMLSelectElement>("#consensus-diagnosis");
  diagnosis.value = choices.diagnosis ?? diagnosis.value;
  diagnosis.onchange = () => draft.change({ diagnosis: diagnosis.value });

  function summary(): string {
    const conflicts = readings.slides.flatMap((each) => each.disputes.filter(isConflict));
    const open = conflicts.filter((dispute) => !draft.outcome(dispute)).length;
    const rois = choices.kept_rois.length + choices.drawn_rois.length;
    const missing = measured.missing().join("; ");
    return [
      `The case gets ${diagnosis.value ? `the diagnosis “${diagnosis.selectedOptions[0]?.text}”` : "no diagnosis"}`,
      ` and ${counted(rois, "region", "regions")} of interest.`,
      open ? ` ${counted(open, "place", "places")} with conflicting labels will have none.` : "",
      missing && ` You have chosen no value for: ${missing}.`,
    ].join("");
  }

  function show(): void {
    const rows = drawn().map((roi) => {
      const onclick = () => draft.change({ drawn_rois: choices.drawn_rois.filter((each) => each !== roi) });
      const remove = h("button", { className: "icon icon-x", ariaLabel: "Remove this region", onclick });
      return h("div", {}, swatch(ROI_COLOUR), " Drawn by you ", remove);
    });
    own.replaceChildren(...rows);
    find("#outcome").textContent = summary();
    repaint();
  }
  draft.changed.on(show);
  show();

  onPress(find("#set-consensus"), async () => {
    if (!confirm(`${summary()} Set this consensus?`)) return;
    const decision = { ...choices, ...measured.decision(), diagnosis: diagnosis.value || null };
    const body = { ...decision, basis: readings.basis };
    await api("POST", `/api/cases/${readings.case}/consensus/`, body);
    draft.forget();
    location.reload();
  });
}
