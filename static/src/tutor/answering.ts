import { api } from "../lib/api";
import { find, h, uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import { showProblem } from "../lib/toast";
import { showSaveState } from "../marks/save-state";
import type { Stage } from "../viewer/stage";
import { type Answer, type Attempt, attempt, attemptUrl, type Reply } from "./attempt";
import { Drawings } from "./drawing";

export const form = find<HTMLFormElement>("#answer");
const drafts = new Outbox<Answer & { id: string; attempt: string; made: number }, void>(
  `/api/courses/${attempt.course}/drafts/`,
);
const pageMadeAt = Date.parse(document.body.dataset.madeAt ?? "");
// `performance.now()` stands still while a tablet sleeps, and the date does not.
const pageOpenedAt = Date.now() - performance.now();
let drawings: Drawings | undefined;
let made = 0;

export const valuesOf = (name: string) => new FormData(form).getAll(name) as string[];

export function currentAnswer(): Answer {
  const answers: Record<string, Reply> = {};
  for (const { id } of attempt.questions) {
    const [shapes, choices] = [drawings?.shapes.get(id), valuesOf(id).map(Number)];
    if (shapes || choices.length) answers[id] = { shapes: shapes ?? [], choices };
  }
  return {
    diagnosis: valuesOf("diagnosis")[0] || null,
    confidence: Number(valuesOf("confidence")[0]) || null,
    findings: valuesOf("findings"),
    differential: valuesOf("differential"),
    answers,
  };
}

/** Whether the server has every draft of the course. */
export async function draftsArrived(): Promise<boolean> {
  await drafts.flush();
  return !drafts.pending.length;
}

function save(): void {
  // By the server's clock, so that drafts from two devices fall in order.
  made = Math.max(made + 1, pageMadeAt + Math.max(performance.now(), Date.now() - pageOpenedAt));
  drafts.send({ id: uuid(), attempt: attempt.id, made, ...currentAnswer() });
  summarise();
}

function summarise(): void {
  for (const group of form.querySelectorAll(".finding-group")) {
    const count = group.querySelectorAll(":checked").length;
    Object.assign(find(".badge", group), { hidden: !count, textContent: `${count} ticked` });
  }
  const picker = find<HTMLSelectElement>("#consider");
  picker.disabled = valuesOf("differential").length >= Number(picker.dataset.most);
}

function consider(id: string): void {
  const name = form.querySelector(`#consider [value="${id}"]`)?.textContent;
  if (!id || !name || valuesOf("differential").includes(id)) return;
  const remove = h("button", { type: "button", className: "icon icon-x", ariaLabel: `Remove ${name}` });
  const row = h("li", {}, name, h("input", { type: "hidden", name: "differential", value: id }), remove);
  remove.onclick = () => {
    row.remove();
    save();
  };
  find("#differential").append(row);
}

function tick(name: string, values: unknown[]): void {
  for (const box of form.querySelectorAll<HTMLInputElement>(`input[name="${name}"]`)) {
    box.checked = values.map(String).includes(box.value);
  }
}

/** Brings back the draft, and from then on keeps every change, in the browser until the server has it. */
export async function openForm(stage: Stage): Promise<void> {
  drafts.refused.on(showProblem);
  showSaveState({ outbox: drafts });
  // The page may have been made before the last draft of the one that it replaces arrived.
  await drafts.flush();
  const stored = await api<Attempt>("GET", attemptUrl).catch(() => attempt);
  const waiting = drafts.pending.findLast(
    (each) => each.attempt === attempt.id && each.made > stored.drafted,
  );
  const draft = waiting ?? stored.draft;
  made = waiting?.made ?? stored.drafted;

  const replies = Object.entries(draft.answers ?? {});
  const drawn = replies.filter(([, { choices }]) => !choices.length);
  drawings = new Drawings(stage, new Map(drawn.map(([id, { shapes }]) => [id, shapes])));
  drawings.changed.on(save);
  find<HTMLSelectElement>("[name=diagnosis]", form).value = draft.diagnosis ?? "";
  tick("confidence", [draft.confidence]);
  tick("findings", draft.findings ?? []);
  for (const [id, { choices }] of replies) tick(id, choices);
  for (const id of draft.differential ?? []) consider(id);

  const picker = find<HTMLSelectElement>("#consider");
  form.addEventListener("change", () => {
    consider(picker.value);
    picker.value = "";
    save();
  });
  find<HTMLFieldSetElement>("fieldset", form).disabled = false;
  summarise();
}
