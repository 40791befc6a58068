// The browser keeps the file and sends it with each change of a choice, so a preview stores nothing.
import { offerDownload } from "../exchange/download";
import { addMapping, type Group, type KnownLabel, MappingRow } from "../exchange/mapping";
import { type Sketched, sketch } from "../exchange/sketch";
import { api, csrfHeader, errorMessage } from "../lib/api";
import { find, h, pageData } from "../lib/dom";
import { type Job, jobFeed } from "../lib/jobs";
import { onPress } from "../lib/toast";

interface Report {
  imported: number;
  cells: number;
  format: string;
  notes: string[];
  skipped_by_reason: { reason: string; count: number; shapes: string }[];
}

interface Preview extends Report {
  groups: Group[];
  detections: number;
  shapes: Sketched[];
  origin: string | null;
  differs_in_scale: boolean;
}

const setting = pageData<{ bounds: number[]; labels: KnownLabel[]; maxBytes: number; tooBig: string }>(
  "setting",
);
const zone = find("#drop");
const input = find<HTMLInputElement>("input", zone);
const form = find<HTMLFormElement>("#import");
const confirm = find<HTMLButtonElement>("#confirm");
const [problem, done, pane] = [find("#problem"), find("#done"), find("#preview")];
let files: { file: File; legend?: File } | undefined;
let rows = new Map<string, MappingRow>();
let latest = 0;

const CELL_COLOUR = "#00838f";

const counted = (count: number, noun = "shape") =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const both = ({ imported, cells }: Report) =>
  [imported && counted(imported), cells && counted(cells, "cell")].filter(Boolean).join(" and ");

function complain(message: string): void {
  problem.textContent = message;
  problem.hidden = !message;
}

/** A choice is sent only once it is on offer. */
function offer(name: string, isOffered = true): void {
  for (const field of form.querySelectorAll<HTMLInputElement>(`#placing [name=${name}]`)) {
    // Detections are cells from the first preview on, which saves sending a large file twice.
    field.disabled = !isOffered && name !== "cells";
    if (field.parentElement) field.parentElement.hidden = !isOffered;
  }
}

async function send<Result>(mode: "preview" | "job"): Promise<Result | undefined> {
  const mine = ++latest;
  const body = new FormData(form);
  if (body.getAll("centre").includes("")) body.delete("centre");
  if (mode === "preview") body.delete("complete");
  for (const [name, file] of Object.entries(files ?? {})) if (file) body.set(name, file);
  body.set("mode", mode);
  addMapping(body, [...rows.values()]);
  // What is imported must be what the preview shows.
  confirm.disabled = true;
  zone.ariaBusy = "true";
  const response = await fetch(form.action, { method: "POST", body, headers: csrfHeader() }).catch(
    () => null,
  );
  const answer = await response?.json().catch(() => null);
  if (mine !== latest) return;
  zone.ariaBusy = null;
  complain(
    response?.ok ? "" : (errorMessage(answer) ?? "The file did not reach the server. Choose it again."),
  );
  if (answer?.choice) offer(answer.choice);
  return response?.ok ? answer : undefined;
}

function remark(report?: Report): void {
  const skipped = (report?.skipped_by_reason ?? []).map(
    ({ reason, count, shapes }) => `${counted(count)} left out (number ${shapes} in the file): ${reason}`,
  );
  find("#remarks").replaceChildren(
    ...[...skipped, ...(report?.notes ?? [])].map((text) => h("li", {}, text)),
  );
}

async function showPreview(): Promise<void> {
  for (const row of rows.values()) row.refresh();
  const preview = await send<Preview>("preview");
  if (!preview) return;
  if (!rows.size) {
    rows = new Map(preview.groups.map((group) => [group.name, new MappingRow(group, setting.labels)]));
    find("tbody", pane).replaceChildren(...[...rows.values()].map((row) => row.element));
  }
  if (preview.origin) find<HTMLSelectElement>("[name=origin]", form).value = preview.origin;
  offer("origin", Boolean(preview.origin));
  if (preview.differs_in_scale) offer("fit");
  offer("cells", preview.detections > 0);
  find("table", pane).hidden = find("#complete").hidden = !rows.size && preview.detections > 0;
  sketch(
    find("canvas", pane),
    setting.bounds,
    preview.shapes,
    (group) => rows.get(group)?.colour ?? CELL_COLOUR,
  );
  const sample =
    preview.shapes.length < preview.imported + preview.cells
      ? ` ${counted(preview.shapes.length)} are drawn here.`
      : "";
  find("figcaption", pane).textContent = `Read as ${preview.format}.${sample}`;
  remark(preview);
  confirm.textContent = both(preview) ? `Import ${both(preview)}` : "Nothing to import";
  confirm.disabled = !both(preview);
  pane.hidden = false;
}

function reset(): void {
  latest++;
  zone.ariaBusy = null;
  form.reset();
  rows = new Map();
  pane.hidden = done.hidden = true;
  for (const name of ["origin", "fit", "centre", "cells"]) offer(name, false);
  remark();
}

async function choose(chosen: File[]): Promise<void> {
  const isJson = (file: File) => /\.json$/i.test(file.name);
  const [file, legend] = chosen.sort((a, b) => Number(isJson(a)) - Number(isJson(b)));
  input.value = "";
  if (!file) return;
  reset();
  if (chosen.length > 2 || (legend && !(isJson(legend) && /\.(png|tiff?)$/i.test(file.name)))) {
    return complain("Choose one file at a time, or a mask together with its .json file.");
  }
  find("#file-name").textContent = chosen.map(({ name }) => name).join(" and ");
  if (file.size > setting.maxBytes) return complain(setting.tooBig);
  files = { file, legend };
  await showPreview();
}

onPress(confirm, async () => {
  zone.inert = form.inert = true;
  try {
    const started = await send<Job>("job");
    const job = started && (await jobFeed().outcome<Report>(started.id));
    if (job?.state !== "done") return;
    reset();
    remark(job.result);
    find("span", done).textContent = `Imported ${both(job.result) || "nothing"}.`;
    done.hidden = false;
    setting.labels = await api("GET", `/api/projects/${document.body.dataset.project}/labels/`);
  } finally {
    zone.inert = form.inert = confirm.disabled = false;
  }
});

input.addEventListener("change", () => choose([...(input.files ?? [])]));
zone.addEventListener("dragover", (event) => event.preventDefault());
zone.addEventListener("drop", (event) => {
  event.preventDefault();
  void choose([...(event.dataTransfer?.files ?? [])]);
});
form.onsubmit = () => false;
form.addEventListener("change", ({ target }) => {
  const { name } = target as HTMLInputElement;
  if (name === "cells") rows = new Map();
  // Typing a name ends with a click on the button, which a new preview would swallow.
  if (target instanceof HTMLSelectElement || name === "centre" || name === "cells") void showPreview();
});
offerDownload(find("#export"));
