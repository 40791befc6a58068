// Loaded by every page.
import { ApiError } from "../lib/api";
import { invite } from "../lib/invite";
import { showJobs } from "../lib/jobs";
import { sendLeftovers } from "../lib/outbox";
import { onPress, showProblem } from "../lib/toast";

for (const container of document.querySelectorAll<HTMLElement>("[data-jobs]")) showJobs(container);

for (const button of document.querySelectorAll<HTMLButtonElement>("[data-invite]")) {
  onPress(button, () => invite(button.dataset.invite ?? ""));
}

for (const field of document.querySelectorAll<HTMLSelectElement>("[data-submit-on-change]")) {
  field.addEventListener("change", () => field.form?.requestSubmit());
}

for (const button of document.querySelectorAll<HTMLButtonElement>("[data-confirm]")) {
  button.addEventListener("click", (event) => confirm(button.dataset.confirm) || event.preventDefault());
}

// After the page's own script has taken its outboxes, whose replies it must see.
if (document.body.dataset.user) addEventListener("load", () => sendLeftovers());

// A request that fails in the background must not fail in silence.
function explain(event: Event, cause: unknown): void {
  if (!(cause instanceof ApiError)) return;
  event.preventDefault();
  showProblem(cause);
}
addEventListener("unhandledrejection", (event) => explain(event, event.reason));
// One that a page awaits at its top level arrives as an error.
addEventListener("error", (event) => explain(event, event.error));
