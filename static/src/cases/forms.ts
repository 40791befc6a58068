import { api } from "../lib/api";
import { find } from "../lib/dom";
import { showProblem, toast } from "../lib/toast";

type Values = Record<string, string | null>;
type Field = HTMLInputElement | HTMLSelectElement;

const NEWS = "news";

/** Loads a page, by default this one again, and shows the message there. */
export function carryOn(message: string | undefined, url?: string): void {
  if (message) sessionStorage.setItem(NEWS, message);
  if (url) location.assign(url);
  else location.reload();
}

/** Runs the task in place of the form's request. A refusal shows in the form, and what was typed stays. */
export function onSubmit(
  form: HTMLFormElement,
  task: (values: Values, button: HTMLElement | null) => Promise<void>,
): void {
  const problem = form.querySelector<HTMLElement>("[role=alert]");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = event.submitter;
    if (problem) problem.hidden = true;
    button?.setAttribute("aria-busy", "true");
    try {
      await task(valuesOf(form), button);
    } catch (error) {
      if (problem) Object.assign(problem, { hidden: false, textContent: (error as Error).message });
      else showProblem(error);
    }
    button?.removeAttribute("aria-busy");
  });
}

function valuesOf(form: HTMLFormElement): Values {
  const values: Values = Object.fromEntries(new FormData(form)) as Values;
  for (const field of form.querySelectorAll<Field>("[data-empty-is-null]")) values[field.name] ||= null;
  return values;
}

/** Sends each form with a `data-method` to the API, and shows the message that an earlier page left. */
export function connectForms(): void {
  const forms = [...document.querySelectorAll<HTMLFormElement>("form[data-method]")];
  const saved = new Map(forms.map((form) => [form, valuesOf(form)]));
  // Sending only what was edited leaves a colleague's changes to other fields alone.
  const edits = (form: HTMLFormElement) =>
    Object.entries(valuesOf(form)).filter(([name, value]) => value !== saved.get(form)?.[name]);
  const hasUnsaved = () => forms.some((form) => edits(form).length);
  addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());
  for (const form of forms) {
    onSubmit(form, async (values) => {
      await api(form.dataset.method ?? "", form.action, Object.fromEntries(edits(form)));
      saved.set(form, values);
      // A reload would drop what has been typed into another form.
      if (hasUnsaved()) toast(form.dataset.saved ?? "Done.");
      else carryOn(form.dataset.saved);
    });
  }
  const news = sessionStorage.getItem(NEWS);
  sessionStorage.removeItem(NEWS);
  if (news) toast(news);
}

/** The fields of slides/_scale_fields.html. Returns the function that fills them with one scale. */
export function connectScaleFields(form: HTMLFormElement): (mpp: string) => void {
  const objective = find<HTMLSelectElement>("#objective", form);
  const across = find<HTMLInputElement>("[name=mpp_x]", form);
  const fill = (mpp: string) => {
    across.value = objective.value = mpp;
    objective.selectedIndex = Math.max(0, objective.selectedIndex);
    find<HTMLInputElement>("[name=mpp_y]", form).value = "";
    form.dispatchEvent(new Event("input"));
  };
  objective.addEventListener("change", () => objective.value && fill(objective.value));
  across.addEventListener("input", () => {
    objective.value = "";
  });
  return fill;
}

/** The server cannot make a thumbnail of a file that has gone or is damaged. */
export function explainMissingThumbnails(): void {
  for (const image of document.querySelectorAll<HTMLImageElement>("img.thumbnail")) {
    const explain = () => {
      const note = document.createElement("span");
      image.replaceWith(
        Object.assign(note, { className: "thumbnail problem", textContent: "Cannot be read" }),
      );
    };
    if (image.complete && image.currentSrc && !image.naturalWidth) explain();
    else image.addEventListener("error", explain);
  }
}
