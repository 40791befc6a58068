import { find, h } from "../lib/dom";
import { toast } from "../lib/toast";
import { deleted, merged, partsApart, subtracted } from "../marks/edits";
import { originsOf } from "../marks/origins";
import { areaOf, piecesOf } from "../marks/polygons";
import type { Sheet } from "../marks/sheet";
import { formatSize } from "../marks/sizes";
import { raisedToTop, rivalsOf } from "../marks/stacking";
import type { Edit, Shape } from "../marks/store";
import { bindButton } from "../viewer/keys";
import { showTab } from "./tabs";

const KIND_NAMES: Record<Shape["kind"], string> = {
  mark: "Mark",
  roi: "Region of interest",
  arrow: "Arrow",
  ruler: "Ruler",
  breslow: "Breslow thickness",
  margin: "Margin",
};

/** The length of an arrow, or of all the lines of a Breslow measurement, says nothing. */
const SIZED = ["mark", "roi", "ruler"];

/** Shows the selection and what can be done to it. Returns the function that asks for a shape's note. */
export function addSelectionPanel(sheet: Sheet): (id: string) => void {
  const { store, labels, selection, stage, toolbox } = sheet.bench;
  const [label, note] = [
    find<HTMLSelectElement>("#selection-label"),
    find<HTMLTextAreaElement>("#selection-note"),
  ];
  const complete = find<HTMLInputElement>("#roi-complete input");
  const rois = () => sheet.selected.filter(({ kind }) => kind === "roi");
  const areas = () => sheet.selectedAreas;
  const marks = () => sheet.selected.filter(({ kind }) => kind === "mark");
  /** The shape whose note is being typed. Nothing that arrives meanwhile replaces the text. */
  let noted: Shape | undefined;

  function saveNote(): void {
    const now = noted && store.shapes.get(noted.id);
    // If a colleague changed the note meanwhile, building on the older revision keeps both.
    const shape = now?.note === noted?.note ? now : noted;
    noted = undefined;
    if (shape && shape.note !== note.value.trim()) {
      sheet.edit([{ shape: shape.id, state: { ...shape, note: note.value.trim() } }]);
    }
  }

  function showLabels(): void {
    const ids = new Set(marks().map(({ label }) => label));
    const kinds = new Set(
      marks().map(({ geometry }) => (geometry.type.endsWith("Point") ? "point" : "area")),
    );
    const offered = [...labels.byId.values()].filter(({ id, kind }) => kinds.has(kind) || ids.has(id));
    const blank = h("option", { value: "", hidden: true }, ids.size > 1 ? "Several labels" : "No label");
    const options = [blank, ...offered.map(({ id, name }) => h("option", { value: id }, name))];
    // Rebuilding an open list would close it.
    if (label.textContent !== options.map(({ text }) => text).join("")) label.replaceChildren(...options);
    label.value = (ids.size === 1 && [...ids][0]) || "";
    label.hidden = !ids.size;
  }

  function show(): void {
    const shapes = sheet.selected;
    const only = shapes.length === 1 ? shapes[0] : undefined;
    find("#selection").hidden = !shapes.length && !noted;
    if (!shapes.length) return;
    find("#selection h2").textContent = only
      ? KIND_NAMES[only.kind]
      : `${shapes.length.toLocaleString("en")} shapes`;
    const owners = new Set(
      shapes.map((shape) => (sheet.isMine(shape) ? "you" : (shape.owner ?? "an import"))),
    );
    const size = only && SIZED.includes(only.kind) && formatSize(only.geometry, stage.image.mpp);
    const origin = originsOf(shapes);
    const facts = [size, `by ${[...owners].join(", ")}`, origin && `from ${origin}`];
    find("#selection-facts").textContent = facts.filter(Boolean).join(" · ");
    showLabels();
    find("#roi-complete").hidden = rois().length < shapes.length;
    complete.checked = shapes.every(({ details }) => details?.complete === true);
    note.hidden = !only;
    if (!noted) note.value = only?.note ?? "";
    find("#merge").hidden = find("#subtract").hidden = areas().length < 2;
    find("#split").hidden = !areas().length;
    find("#separate").hidden = !areas().some(({ geometry }) => piecesOf(geometry).length > 1);
  }

  /** What is left of the edited shapes is selected afterwards. */
  function act(edits: Edit[], otherwise: string): void {
    sheet.edit(edits);
    if (!edits.length) toast(otherwise);
    else selection.set(edits.map(({ shape }) => shape).filter((id) => store.shapes.has(id)));
  }

  bindButton(find("#merge"), () => {
    const shapes = areas();
    const sorts = new Set(shapes.map(({ kind, label }) => `${kind} ${label}`));
    const own = shapes[0]?.label;
    const rivals = own ? rivalsOf(own, store.shapes.values(), labels.byId) : [];
    act(
      shapes.length > 1 && sorts.size === 1 ? merged(raisedToTop(shapes, rivals)) : [],
      "Select two or more areas with the same label.",
    );
  });
  bindButton(find("#subtract"), () => {
    const [largest, ...others] = areas().sort((a, b) => areaOf(b.geometry) - areaOf(a.geometry));
    act(largest ? subtracted(largest, others) : [], "Select two or more areas that overlap.");
  });
  bindButton(find("#separate"), () =>
    act(areas().flatMap(partsApart), "Select a shape that has several parts."),
  );
  find("#split").onclick = () => toolbox.take("knife");
  find("#delete").onclick = () => sheet.edit(sheet.selected.map(deleted));

  label.onchange = () => {
    const changed = marks().filter((shape) => shape.label !== label.value);
    const id = label.value;
    labels.reveal(id);
    sheet.edit(changed.map((shape) => ({ shape: shape.id, state: { ...shape, label: id } })));
    // Or the tools' keys would go on choosing from the list.
    label.blur();
  };
  complete.onchange = () => {
    const details = complete.checked ? { complete: true } : {};
    sheet.edit(rois().map((shape) => ({ shape: shape.id, state: { ...shape, details } })));
    complete.blur();
  };
  note.oninput = () => {
    noted ??= sheet.selected[0];
  };
  note.onblur = () => {
    saveNote();
    show();
  };
  note.onkeydown = (event) => {
    const isUntouchedUndo = !noted && event.key === "z" && (event.ctrlKey || event.metaKey);
    const isDone = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && !event.isComposing);
    if (!isDone && !isUntouchedUndo) return;
    event.preventDefault();
    note.blur();
    if (isUntouchedUndo) store.undo();
  };
  document.addEventListener("visibilitychange", saveNote);
  selection.changed.on(saveNote);
  for (const signal of [selection.changed, store.changed, labels.displayChanged]) signal.on(show);

  return (id) => {
    selection.set([id]);
    showTab("draw");
    note.focus();
  };
}
