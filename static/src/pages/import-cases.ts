import { csrfHeader } from "../lib/api";
import { find } from "../lib/dom";

const zone = find("#sheet-drop");
const input = find<HTMLInputElement>("input", zone);
const form = find<HTMLFormElement>("#sheet-preview");
const problem = find("#sheet-problem");
let sheet = new Blob();
let latest = 0;

function complain(message: string): void {
  problem.textContent = message;
  problem.hidden = !message;
}

async function send(body: FormData): Promise<void> {
  const mine = ++latest;
  body.set("file", sheet, "sheet");
  zone.ariaBusy = "true";
  // What is imported must be what the preview shows.
  for (const button of form.querySelectorAll("button")) button.disabled = true;
  form.inert = zone.inert = body.has("import");
  const response = await fetch("", { method: "POST", body, headers: csrfHeader() }).catch(() => null);
  const text = (await response?.text().catch(() => "")) ?? "";
  if (mine !== latest) return;
  zone.ariaBusy = null;
  form.inert = zone.inert = false;
  if (response?.redirected) return complain("You are signed out. Sign in again.");
  if (response?.status === 400) return complain(text);
  if (!response?.ok) return complain("The server did not answer. Choose the file again.");
  complain("");
  const focused = document.activeElement?.id;
  // The server's template has escaped the sheet's text.
  form.innerHTML = text;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function choose(file: File | undefined): Promise<void> {
  if (!file) return;
  form.replaceChildren();
  find("#sheet-name").textContent = file.name;
  if (file.size > Number(zone.dataset.maxBytes)) return complain(zone.dataset.tooBig ?? "");
  // A copy, since the file may be saved again in Excel while its preview is open.
  sheet = new Blob([await file.arrayBuffer()]);
  input.value = "";
  await send(new FormData());
}

input.addEventListener("change", () => choose(input.files?.[0]));
zone.addEventListener("dragover", (event) => event.preventDefault());
zone.addEventListener("drop", (event) => {
  event.preventDefault();
  void choose(event.dataTransfer?.files[0]);
});

form.addEventListener("change", ({ target }) => {
  const body = new FormData(form);
  // Another sheet has other columns.
  if (target instanceof HTMLElement && target.id === "worksheet") body.delete("column");
  void send(body);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  void send(new FormData(form, event.submitter));
});
