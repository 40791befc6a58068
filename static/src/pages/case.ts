import { carryOn, connectForms, explainMissingThumbnails, onSubmit } from "../cases/forms";
import { api } from "../lib/api";
import { find, h } from "../lib/dom";
import { showProblem } from "../lib/toast";

interface Header {
  images: Record<string, string>;
  properties: Record<string, string>;
}

const TYPING_PAUSE_MS = 200;

async function suggestCases(typed: string): Promise<void> {
  const query = new URLSearchParams({ q: typed, limit: "10" });
  const url = `/api/projects/${document.body.dataset.project}/cases/?${query}`;
  const { results } = await api<{ results: { name: string }[] }>("GET", url);
  find("#case-names").replaceChildren(...results.map(({ name }) => h("option", { value: name })));
}

function describe({ images, properties }: Header): HTMLElement[] {
  // The scanner's "thumbnail" only repeats the slide.
  const photographs = Object.entries(images)
    .filter(([name]) => name !== "thumbnail")
    .map(([name, src]) => h("figure", {}, h("img", { src, alt: name }), h("figcaption", {}, name)));
  const rows = Object.entries(properties).map(([name, text]) =>
    h("tr", {}, h("th", {}, name), h("td", {}, text)),
  );
  return [
    h(
      "div",
      { className: "photographs" },
      ...(photographs.length ? photographs : ["The file holds no label or photograph."]),
    ),
    h("div", { className: "header-text", tabIndex: 0, hidden: !rows.length }, h("table", {}, ...rows)),
  ];
}

connectForms();
explainMissingThumbnails();

for (const form of document.querySelectorAll<HTMLFormElement>("[data-move]")) {
  const name = find<HTMLInputElement>("input", form);
  let timer = 0;
  name.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => suggestCases(name.value).catch(showProblem), TYPING_PAUSE_MS);
  });
  onSubmit(form, async (values) => {
    const slide = await api<{ name: string; case: string }>("POST", form.action, values);
    carryOn(`${slide.name} is now in this case.`, `/cases/${slide.case}/`);
  });
}

for (const form of document.querySelectorAll<HTMLFormElement>("[data-remove]")) {
  onSubmit(form, async () => {
    const { remove: name } = form.dataset;
    if (!confirm(`${name} will be removed for everyone, with any uploaded files. This cannot be undone.`))
      return;
    await api("DELETE", form.action);
    const caseUrl = find<HTMLFormElement>("#details").action;
    const caseRemains = (await fetch(caseUrl)).ok;
    carryOn(
      `${name} is removed.`,
      caseRemains ? undefined : `/projects/${document.body.dataset.project}/cases/`,
    );
  });
}

// Fetched only when asked for, so that a shared screen shows no label by accident.
for (const details of document.querySelectorAll<HTMLDetailsElement>("[data-header]")) {
  const place = find("[aria-busy]", details);
  const load = async () => {
    const shown = await api<Header>("GET", details.dataset.header ?? "").then(describe, (error: Error) => [
      h("p", { className: "problem" }, error.message),
    ]);
    place.replaceChildren(...shown);
    place.ariaBusy = null;
  };
  details.addEventListener("toggle", load, { once: true });
}
