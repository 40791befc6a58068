import { api } from "../lib/api";
import { find } from "../lib/dom";
import { invite } from "../lib/invite";
import { Outbox } from "../lib/outbox";
import { onPress, showProblem, toast } from "../lib/toast";
import { OpinionForm } from "../review/opinion";
import type { Bench } from "./bench";
import { showTab } from "./tabs";

export function addDiagnosis(bench: Bench): void {
  const form = find<HTMLFormElement>("#opinion");
  const caseUrl = `/api/cases/${form.dataset.case}/`;
  // A blinded reader's page has no reference.
  const reference = document.querySelector<HTMLSelectElement>("#diagnosis");
  const opinion = new OpinionForm(form, `${caseUrl}opinions/`, form.contains(reference));
  if (reference) addReference(reference, caseUrl, opinion);
  const submit = document.querySelector<HTMLButtonElement>("#submit-work");
  if (submit) onPress(submit, () => submitWork(submit, bench, opinion));
  if (new URLSearchParams(location.search).has("review")) showTab("team");
}

function addReference(reference: HTMLSelectElement, caseUrl: string, opinion: OpinionForm): void {
  let saved = reference.value;
  reference.addEventListener("change", async () => {
    const chosen = reference.value;
    try {
      await api("PATCH", caseUrl, { diagnosis: chosen || null });
      saved = chosen;
      if (reference.form) opinion.changed("diagnosis");
      toast("Diagnosis saved.");
    } catch (error) {
      reference.value = saved;
      showProblem(error);
    }
  });
  onPress(find("#teach"), async () => {
    await api("POST", `${caseUrl}teach/`);
    await invite("trainee");
  });
}

async function submitWork(button: HTMLElement, { stage, store }: Bench, opinion: OpinionForm): Promise<void> {
  opinion.sendComment();
  // Edits of the case's other slides may still be waiting in this browser.
  const others = (button.dataset.slides ?? "").split(" ").filter((id) => id && id !== stage.image.id);
  const outboxes = [
    store.outbox,
    opinion.outbox,
    ...others.map((id) => new Outbox(`/api/slides/${id}/operations/`)),
  ];
  await Promise.all(outboxes.map((outbox) => outbox.flush()));
  if (outboxes.some((outbox) => outbox.pending.length)) {
    throw new Error("Some of your work has not reached the server yet. Submit once it is saved.");
  }
  if (opinion.question) {
    showTab("diagnose");
    throw new Error(opinion.question);
  }
  if ("final" in button.dataset) {
    const missing = opinion.hasDiagnosis ? "" : "You have given no diagnosis. ";
    if (!confirm(`${missing}Submit your reading of the whole case? You cannot change it afterwards.`)) return;
  }
  await api("POST", button.dataset.url ?? "");
  location.reload();
}
