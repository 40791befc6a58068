// Assigning, approving and returning work: in the workbench, on the case page and in the case list.
import { carryOn, onSubmit } from "../cases/forms";
import { api } from "../lib/api";
import { find } from "../lib/dom";
import { onPress } from "../lib/toast";

/** The workbench opens again at its Team tab. */
function reload(): void {
  if (document.querySelector("#tab-team")) history.replaceState(null, "", `?review${location.hash}`);
  location.reload();
}

const dialog = find<HTMLDialogElement>("#assign");
const form = find<HTMLFormElement>("form:not([method])", dialog);
const independent = find<HTMLInputElement>("[name=independent]", form);
const ticked = (within: string) =>
  Array.from(document.querySelectorAll<HTMLInputElement>(`${within} :checked`), (box) => box.value);
let cases: string[] = [];

function askForExperts(chosen: string[]): void {
  cases = chosen;
  find("#assign-title").textContent = `Assign ${cases.length === 1 ? "the case" : `${cases.length} cases`}`;
  dialog.showModal();
}

const selected = document.querySelector<HTMLElement>("#assign-selected");
if (selected) {
  // The list's own listener, on the table, has ticked the rows by now.
  document.addEventListener("change", () => {
    selected.hidden = !ticked("#cases tbody").length;
  });
  selected.onclick = () => askForExperts(ticked("#cases tbody"));
}

for (const button of document.querySelectorAll<HTMLElement>("[data-assign]")) {
  independent.checked = "independent" in button.dataset;
  button.onclick = () => askForExperts([button.dataset.assign ?? ""]);
}

onSubmit(form, async () => {
  const body = { cases, experts: ticked("#assign fieldset"), independent: independent.checked };
  const url = `/api/projects/${document.body.dataset.project}/assignments/`;
  const { assigned } = await api<{ assigned: number }>("POST", url, body);
  if (selected) carryOn(`${assigned} new assignment${assigned === 1 ? "" : "s"}.`);
  else reload();
});

for (const button of document.querySelectorAll<HTMLButtonElement>("#review [data-call]")) {
  const [method = "", url = ""] = (button.dataset.call ?? "").split(" ");
  onPress(button, () => api(method, url).then(reload));
}

const returning = document.querySelector<HTMLDialogElement>("#return-work");
if (returning) {
  const reason = find<HTMLFormElement>("form:not([method])", returning);
  for (const button of document.querySelectorAll<HTMLElement>("[data-return]")) {
    button.onclick = () => {
      reason.action = button.dataset.return ?? "";
      returning.showModal();
    };
  }
  onSubmit(reason, (values) => api("POST", reason.action, values).then(reload));
}
