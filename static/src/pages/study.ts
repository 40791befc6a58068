// The researcher's pages: the list of studies, a draft, the choice of its cases, and the dashboard.
import { api } from "../lib/api";
import { find, pageData } from "../lib/dom";
import { copy, isLocal } from "../lib/invite";
import { showProblem, toast } from "../lib/toast";
import { editDesign } from "../studies/design";

const design = document.querySelector<HTMLFormElement>("#design");
const saveDesign = design ? editDesign(design) : async () => {};

function onSubmit(selector: string, act: (form: HTMLFormElement, button: string) => Promise<void>): void {
  const form = document.querySelector<HTMLFormElement>(selector);
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    form.inert = true;
    await act(form, (event.submitter as HTMLButtonElement | null)?.value ?? "").catch(showProblem);
    form.inert = false;
  });
}

onSubmit("#new-study", async (form) => {
  const url = `/api/projects/${document.body.dataset.project}/studies/`;
  const { id } = await api<{ id: string }>("POST", url, Object.fromEntries(new FormData(form)));
  location.assign(`/studies/${id}/`);
});

onSubmit("#choosing", async (form, how) => {
  const data = new FormData(form);
  const [cases, matching] = [data.getAll("cases"), pageData("asked")];
  if (how === "ticked" && !cases.length) return void toast("Tick some cases first.");
  const each = how === "draw" ? Number(data.get("each")) : undefined;
  const body = how === "ticked" ? { cases } : { matching, each };
  const { left_out } = await api<{ left_out: Record<string, number> }>("POST", form.dataset.url ?? "", body);
  const reasons = Object.entries(left_out).map(([why, count]) => `${why}: ${count}`);
  if (reasons.length) alert(`Some cases cannot take part, and were left out.\n\n${reasons.join("\n")}`);
  location.assign(form.dataset.then ?? "");
});

// Enter in this field would press the form's first button, which adds every case.
document.querySelector<HTMLElement>("#each")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  find("[value=draw]").click();
});

// On the document, since a draft's plan is replaced as the design changes.
document.addEventListener("click", async (event) => {
  const control = (event.target as Element).closest<HTMLElement>("[data-call], #plan a");
  if (!control) return;
  event.preventDefault();
  const { call, method = "POST", ask, cases, says, then } = control.dataset;
  if (ask && !confirm(ask)) return;
  try {
    if (method !== "DELETE") await saveDesign();
    if (!call) return location.assign((control as HTMLAnchorElement).href);
    await api(method, call, cases ? { cases: cases.split(" ") } : undefined);
    if (says) toast(says);
    else if (then) location.assign(then);
    else location.reload();
  } catch (error) {
    showProblem(error);
  }
});

const link = document.querySelector<HTMLInputElement>("#link");
if (link) {
  find("#copy-link").onclick = () => copy(link.value);
  find("#local-link").hidden = !isLocal(link.value);
}
