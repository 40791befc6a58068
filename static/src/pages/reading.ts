import { api } from "../lib/api";
import { find, pageData, uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import { showProblem, toast } from "../lib/toast";
import { showSaveState } from "../marks/save-state";
import { Regions, type Rois } from "../studies/regions";
import { Recorder } from "../tracking/recorder";
import { openViewer } from "../viewer/controls";
import { Overlays } from "../viewer/overlays";
import type { SlideImage } from "../viewer/stage";

interface Answer {
  diagnosis: string;
  confidence: number | null;
  rois: Rois;
  answers: string[];
}

interface Reading {
  id: string;
  track: string;
  aided: boolean;
  position: number;
  total: number;
  needs_roi: boolean;
  slides: SlideImage[];
  draft: Answer;
}

const TYPING_MS = 500;

const reading = pageData<Reading>("reading");
const url = `/api/study-readings/${reading.id}/`;
const asked = Number(new URLSearchParams(location.search).get("slide"));
const image = reading.slides[asked - 1] ?? (reading.slides[0] as SlideImage);
const stage = openViewer(image);
document.querySelector(`[data-slide="${image.id}"]`)?.setAttribute("aria-current", "page");
const recorder = new Recorder(stage, reading.track);
// The form waits for it: a reading without its overlay would count as aided.
const aid =
  reading.aided && new Overlays(stage).refresh(`${url}overlays/${reading.slides.indexOf(image) + 1}/`);

const form = find<HTMLFormElement>("#answer");
const fields = find<HTMLFieldSetElement>("fieldset", form);
const diagnosis = find<HTMLSelectElement>("[name=diagnosis]", form);
const confidence = form.elements.namedItem("confidence") as RadioNodeList;
const questions = [...form.querySelectorAll<HTMLTextAreaElement>("[name=answers]")];
const drafts = new Outbox<Answer & { id: string }, void>(url);
drafts.refused.on(showProblem);
showSaveState({ outbox: drafts });

// The page may have been made before the last draft of the one that it replaces arrived.
await Promise.all([drafts.flush(), stage.opened, aid]);
const draft = drafts.pending.at(-1) ?? (await api<Reading>("GET", url)).draft;
diagnosis.value = draft.diagnosis;
confidence.value = String(draft.confidence);
for (const [at, field] of questions.entries()) field.value = draft.answers[at] ?? "";
const slideIds = reading.slides.map(({ id }) => id);
const regions = new Regions(stage, slideIds, structuredClone(draft.rois));
fields.disabled = false;

const answer = (): Answer => ({
  diagnosis: diagnosis.value,
  confidence: Number(confidence.value) || null,
  rois: structuredClone(regions.rois),
  answers: questions.map(({ value }) => value),
});

let typing = 0;
function save(): void {
  clearTimeout(typing);
  typing = 0;
  drafts.send({ id: uuid(), ...answer() });
}

regions.changed.on(save);
form.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement) typing ||= setTimeout(save, TYPING_MS);
  else save();
});
addEventListener("pagehide", () => typing && save());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (reading.needs_roi && regions.isEmpty) {
    toast("Drag a box around the region that best supports your diagnosis, then submit.");
    return regions.ask();
  }
  if (typing) save();
  fields.disabled = true;
  try {
    await Promise.all([recorder.flush(), drafts.flush()]);
    await api("POST", `${url}submit/`, answer());
    recorder.stop();
    // Without a washout, the next case would be the first of round 2.
    if (reading.position < reading.total) find<HTMLFormElement>("#next").submit();
    else location.reload();
  } catch (error) {
    fields.disabled = false;
    showProblem(error);
  }
});
