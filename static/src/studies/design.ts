import { api } from "../lib/api";
import { find } from "../lib/dom";
import { showProblem } from "../lib/toast";

const WAITING_MS = 4000;

function designOf(form: HTMLFormElement): object {
  const data = new FormData(form);
  const questions = [...form.querySelectorAll(".question")].map((row) => {
    const part = (name: string) => find<HTMLInputElement>(`[data-part=${name}]`, row);
    const choices = part("choices").value.split(";");
    return {
      text: part("text").value.trim(),
      choices: [...new Set(choices.map((choice) => choice.trim()).filter(Boolean))],
      required: part("required").checked,
    };
  });
  return {
    ...Object.fromEntries(data),
    aid: data.get("aid") || null,
    needs_roi: data.has("needs_roi"),
    questions: questions.filter(({ text }) => text),
  };
}

/** The server works out the sets, and what stands in the way of opening. */
async function showPlan(): Promise<void> {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const [shown, plan] = [find("#plan"), page.querySelector("#plan")];
  if (plan && !plan.isEqualNode(shown)) shown.replaceWith(plan);
}

/** Saves a draft as it is edited. Returns the function that resolves once all that is on the page is saved. */
export function editDesign(form: HTMLFormElement): () => Promise<void> {
  const state = find("#save-state");
  let saved = JSON.stringify(designOf(form));
  let queue = Promise.resolve();

  async function send(): Promise<void> {
    const design = designOf(form);
    if (JSON.stringify(design) === saved) return;
    try {
      if (!form.reportValidity()) throw new Error("Correct the marked field of the design.");
      Object.assign(state, { textContent: "Saving…" }).dataset.state = "saving";
      await api("PATCH", form.dataset.url ?? "", design, { keepalive: true });
    } catch (error) {
      Object.assign(state, { textContent: "Not saved" }).dataset.state = "unsaved";
      throw error;
    }
    saved = JSON.stringify(design);
    await showPlan();
    Object.assign(state, { textContent: "Saved" }).dataset.state = "saved";
  }

  const save = () => {
    queue = queue.then(send, send);
    return queue;
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", () => {
    form.dataset.design = find<HTMLSelectElement>("[name=design]", form).value;
    save().catch(showProblem);
  });
  find("#add-question").onclick = () => {
    find("#questions").append(find<HTMLTemplateElement>("#blank-question").content.cloneNode(true));
    find(".question:last-of-type input").focus();
  };
  form.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement && "drop" in target.dataset)) return;
    target.closest(".question")?.remove();
    save().catch(showProblem);
  });
  addEventListener("beforeunload", (event) => {
    if (JSON.stringify(designOf(form)) !== saved) event.preventDefault();
  });
  // A poll that fails is followed by the next.
  setInterval(() => "waiting" in find("#plan").dataset && showPlan().catch(() => {}), WAITING_MS);
  return save;
}
