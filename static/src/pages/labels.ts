import { onSubmit } from "../cases/forms";
import { ApiError, api } from "../lib/api";
import { find, h, pageData } from "../lib/dom";
import { showProblem } from "../lib/toast";
import { type Label, NUMBER_KEYS } from "../marks/labels";

const form = find<HTMLFormElement>("#add-label");
const body = find("#label-table tbody");
const rows = new Map<string, { row: HTMLElement; show(label: Label, all: Label[]): void }>();
let queue = Promise.resolve();

/** One change at a time, each followed by the list as it then stands. */
function change(task: () => Promise<unknown>): void {
  queue = queue.then(async () => {
    await task().catch(showProblem);
    await api<Label[]>("GET", form.action).then(show, showProblem);
  });
}

async function remove({ id, name }: Label): Promise<void> {
  try {
    await api("DELETE", `/api/labels/${id}/`);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    if (confirm(`${error.message}\n\nRemove “${name}” all the same?`)) {
      await api("DELETE", `/api/labels/${id}/?from_history=true`);
    }
  }
}

/** Rows are kept and updated, so that saving one field does not disturb typing in the next. */
function newRow(label: Label) {
  let position = 0;
  const patch = (fields: object) => change(() => api("PATCH", `/api/labels/${label.id}/`, fields));
  const button = (icon: string, title: string, onclick: () => void) =>
    h("button", { className: `icon ${icon}`, title, ariaLabel: title, onclick });
  const key = h("kbd");
  const colour = h("input", { type: "color", ariaLabel: "Colour" });
  const name = h("input", { maxLength: 100, ariaLabel: "Name" });
  const parent = h("select", { ariaLabel: "Part of" });
  colour.onchange = () => patch({ colour: colour.value });
  name.onchange = () => patch({ name: name.value });
  parent.onchange = () => patch({ parent: parent.value || null });
  const up = button("icon-arrow-up", "Move up", () => patch({ position: position - 1 }));
  const down = button("icon-arrow-down", "Move down", () => patch({ position: position + 1 }));
  const actions = [
    up,
    down,
    !label.code && button("icon-trash-2", "Remove", () => change(() => remove(label))),
  ];
  const cells = [key, colour, name, label.kind === "area" ? "Areas" : "Points", parent, label.code];
  const row = h("tr", {}, ...cells.map((cell) => h("td", {}, cell)), h("td", {}, ...actions));
  const show = (latest: Label, all: Label[]) => {
    label = latest;
    position = all.indexOf(label);
    row.ariaLabel = label.name;
    Object.assign(key, { textContent: NUMBER_KEYS[position], hidden: position >= NUMBER_KEYS.length });
    colour.value = label.colour;
    if (document.activeElement !== name) name.value = label.name;
    const others = all.filter((other) => other !== label && other.kind === label.kind);
    parent.replaceChildren(new Option("–", ""), ...others.map(({ id, name }) => new Option(name, id)));
    parent.value = label.parent ?? "";
    up.disabled = position === 0;
    down.disabled = position === all.length - 1;
  };
  return { row, show };
}

function show(labels: Label[]): void {
  const focused = document.activeElement as HTMLElement | null;
  const listed = labels.map((label) => {
    const entry = rows.get(label.id) ?? newRow(label);
    rows.set(label.id, entry);
    entry.show(label, labels);
    return entry.row;
  });
  if (listed.length === body.children.length && listed.every((row, index) => row === body.children[index]))
    return;
  body.replaceChildren(...listed);
  focused?.focus();
}

onSubmit(form, async (values) => {
  await api("POST", form.action, values);
  change(async () => form.reset());
});
show(pageData("label-list"));
