// A form with data-api="METHOD url" is sent as JSON. Then the page loads again, or goes to `data-then`,
// in which {id} stands for the id in the reply. With `data-stay` it stays as it is.
import { api } from "../lib/api";
import { showProblem, toast } from "../lib/toast";

function bodyOf(form: HTMLFormElement): Record<string, unknown> {
  const body: Record<string, unknown> = {};
  for (const field of form.elements as Iterable<HTMLInputElement>) {
    const { name, type, value, checked } = field;
    if (!name || field.matches(":disabled")) continue;
    if (field.getAttribute("role") === "switch") body[name] = checked;
    else if (type === "checkbox" && checked) body[name] = [...((body[name] as string[]) ?? []), value];
    else if (type === "datetime-local") body[name] = value ? new Date(value).toISOString() : null;
    else if (type === "radio" ? checked : type === "number" ? value : type !== "checkbox") body[name] = value;
  }
  return body;
}

async function send(form: HTMLFormElement): Promise<void> {
  const [method = "", url = ""] = (form.dataset.api ?? "").split(" ");
  const reply = await api<{ id?: string } | undefined>(method, url, bodyOf(form));
  if ("stay" in form.dataset) toast("Saved.");
  else if (form.dataset.then) location.assign(form.dataset.then.replace("{id}", reply?.id ?? ""));
  else location.reload();
}

export function sendFormsToApi(): void {
  for (const field of document.querySelectorAll<HTMLInputElement>("[data-time]")) {
    const time = new Date(field.dataset.time ?? "");
    const local = time.getTime() - time.getTimezoneOffset() * 60_000;
    if (local) field.valueAsNumber = local - (local % 60_000);
  }
  for (const form of document.querySelectorAll<HTMLFormElement>("form[data-api]")) {
    let busy = false;
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      // A double click must not make two courses.
      if (busy) return;
      busy = !("stay" in form.dataset);
      await send(form).catch((error) => {
        busy = false;
        showProblem(error);
      });
    });
    addEventListener("pageshow", () => {
      busy = false;
    });
  }
}
