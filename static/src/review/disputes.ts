import { find, h, swatch } from "../lib/dom";
import { toast } from "../lib/toast";
import { formatSize } from "../marks/sizes";
import { bindButton } from "../viewer/keys";
import { boundsOf, outline, pathOf } from "../viewer/paths";
import type { Stage } from "../viewer/stage";
import { showTab } from "../workbench/tabs";
import {
  type Dispute,
  type Draft,
  isConflict,
  labelNames,
  readings,
  type SlideReadings,
  sources,
} from "./readings";

const DISPUTED = "#ff1744";
/** The least that is shown round a dispute. */
const CONTEXT_UM = 150;
const UNCALIBRATED_MPP = 0.5;

/** Shows the disputes on the slide, and steps through them. */
export function addDisputes(
  stage: Stage,
  slide: SlideReadings,
  draft: Draft,
  isShown: () => boolean,
): () => void {
  const kinds = [
    {
      title: "Conflicting labels",
      disputes: slide.disputes.filter(isConflict),
      note: "A place with conflicting labels trains as none of them unless you choose one.",
    },
    {
      title: "Marked by one expert only",
      disputes: slide.disputes.filter((dispute) => !isConflict(dispute)),
      note: "Others used the label but left this place unmarked. The mark stands unless you remove it.",
    },
  ] as const;
  const kind = find<HTMLSelectElement>("#dispute-kind");
  kind.append(...kinds.map(({ title, disputes }) => h("option", {}, `${title} (${disputes.length})`)));
  if (!kinds[0].disputes.length && kinds[1].disputes.length) kind.selectedIndex = 1;
  const chosen = () => kinds[kind.selectedIndex] ?? kinds[0];
  let index = -1;

  const repaint = stage.addLayer((context, pixel) => {
    if (!isShown()) return;
    chosen().disputes.forEach((dispute, at) => {
      const path = pathOf(dispute.geometry);
      if (dispute.geometry.type === "Point") {
        const ring = new Path2D();
        ring.arc(...(dispute.geometry.coordinates as [number, number]), 10 * pixel, 0, 2 * Math.PI);
        outline(context, ring, DISPUTED, (at === index ? 3.5 : 1.5) * pixel);
        return;
      }
      // The one that is being decided stays clear, so that its tissue can be judged.
      context.fillStyle = `${DISPUTED}66`;
      if (at !== index && !(dispute.key in draft.choices.rulings)) context.fill(path, "evenodd");
      outline(context, path, DISPUTED, (at === index ? 3.5 : 1) * pixel);
    });
  });

  function describe(dispute: Dispute): HTMLElement[] {
    const votes = sources.flatMap(({ name, colour }, number) => {
      const vote = dispute.votes[number];
      if (!vote && number === sources.length - 1) return [];
      const label = h("td", { className: vote ? "" : "muted" }, vote ? labelNames[vote] : "Not marked");
      return [h("tr", {}, h("td", {}, swatch(colour), ` ${name}`), label)];
    });
    const options = [...dispute.options, null].map((label) => {
      const onchange = () => draft.change({ rulings: { ...draft.choices.rulings, [dispute.key]: label } });
      const checked = draft.outcome(dispute) === label;
      const radio = h("input", { type: "radio", name: "ruling", checked, onchange });
      return h("label", {}, radio, label ? labelNames[label] : "No label");
    });
    const alike = chosen().disputes.filter((other) => String(other.votes) === String(dispute.votes));
    function ruleOnAll(): void {
      const rulings = Object.fromEntries(alike.map(({ key }) => [key, draft.outcome(dispute)]));
      draft.change({ rulings: { ...draft.choices.rulings, ...rulings } });
      toast(`Decided for ${alike.length} places.`);
    }
    const all = h(
      "button",
      { className: "quiet small", hidden: alike.length < 2, onclick: ruleOnAll },
      `Do the same for all ${alike.length} that were marked like this`,
    );
    const size =
      dispute.geometry.type === "Point" ? "One cell" : formatSize(dispute.geometry, stage.image.mpp);
    return [
      h("table", {}, h("caption", {}, size), h("tbody", {}, ...votes)),
      h(
        "fieldset",
        { disabled: Boolean(readings.objection) },
        h("legend", {}, "In the consensus"),
        ...options,
        all,
      ),
    ];
  }

  function show(): void {
    const { disputes, note } = chosen();
    const dispute = disputes[index];
    find("#dispute-number").textContent = dispute ? `${index + 1} of ${disputes.length}` : "";
    const empty = disputes.length
      ? "Press Next to visit them, largest first."
      : "There are none on this slide.";
    find("#dispute").replaceChildren(...(dispute ? describe(dispute) : [h("p", {}, empty)]));
    const unlisted = slide.unlisted_disputes
      ? ` ${slide.unlisted_disputes} more disputes are not listed.`
      : "";
    find("#dispute-note").textContent = note + unlisted;
    repaint();
  }

  function step(by: 1 | -1): void {
    const { disputes } = chosen();
    showTab("disputes");
    if (!disputes.length) return;
    index = (Math.max(index, by < 0 ? 0 : -1) + by + disputes.length) % disputes.length;
    const { minX, minY, maxX, maxY } = boundsOf((disputes[index] as Dispute).geometry);
    const margin = Math.max(CONTEXT_UM / 2 / (stage.image.mpp?.[0] ?? UNCALIBRATED_MPP), (maxX - minX) / 4);
    stage.fit(false, [minX - margin, minY - margin, maxX - minX + 2 * margin, maxY - minY + 2 * margin]);
    show();
  }

  bindButton(find("#next-dispute"), () => step(1));
  bindButton(find("#previous-dispute"), () => step(-1));
  kind.onchange = () => {
    index = -1;
    show();
  };
  draft.changed.on(repaint);
  show();
  return repaint;
}
