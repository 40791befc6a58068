// On the Practice page, where trainees may be waiting before the teacher begins.
import { api } from "../lib/api";
import { find, h, pageData } from "../lib/dom";

interface RunningClass {
  id: string;
  title: string;
  teacher: string;
}

const ASK_EVERY_MS = 10_000;
let shown = "";

function show(classes: RunningClass[]): void {
  if (JSON.stringify(classes) === shown) return;
  shown = JSON.stringify(classes);
  const notices = classes.map(({ id, title, teacher }) =>
    h(
      "p",
      { className: "notice row" },
      h("span", { className: "icon icon-presentation" }, `${teacher} is leading a class on ${title}.`),
      h("a", { className: "push", role: "button", href: `/classes/${id}/` }, "Join the class"),
    ),
  );
  find("#classes").replaceChildren(...notices);
}

show(pageData("running-classes"));
setInterval(() => {
  const url = `/api/projects/${document.body.dataset.project}/classes/`;
  if (!document.hidden) api<RunningClass[]>("GET", url).then(show, () => undefined);
}, ASK_EVERY_MS);
