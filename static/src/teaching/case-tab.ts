import { find, h } from "../lib/dom";
import { type Editor, removeButton } from "./content";

const CREDITS = [100, 75, 50, 25, 0];

export function addCaseTab(editor: Editor): void {
  const { content } = editor;
  for (const name of ["history", "teaching_point"] as const) {
    const field = find<HTMLTextAreaElement>(`#${name}`);
    field.value = content[name];
    field.oninput = () => {
      content[name] = field.value;
      editor.changed(name);
    };
  }
  const boxes = [...document.querySelectorAll<HTMLInputElement>("#key-findings input")];
  for (const box of boxes) box.checked = content.findings.includes(box.value);
  find("#key-findings").onchange = () => {
    content.findings = boxes.filter((box) => box.checked).map((box) => box.value);
    editor.changed("findings");
  };
  addAlternatives(editor);
}

function addAlternatives(editor: Editor): void {
  const { alternatives } = editor.content;
  const adder = find<HTMLSelectElement>("#add-alternative");
  const changed = () => {
    editor.changed("alternatives");
    show();
  };
  const show = () => {
    const rows = alternatives.flatMap((each, at) => {
      const name = [...adder.options].find((option) => option.value === each.diagnosis)?.text;
      // It has since become the reference.
      if (!name) return [];
      const options = [...new Set([...CREDITS, each.credit])].map(
        (credit) => new Option(`${credit}%`, `${credit}`, false, credit === each.credit),
      );
      const credit = h("select", { className: "small", ariaLabel: `Credit for ${name}` }, ...options);
      credit.onchange = () => {
        each.credit = Number(credit.value);
        editor.changed("alternatives");
      };
      const remove = removeButton(name, () => alternatives.splice(at, 1) && changed());
      return h("li", { className: "line" }, h("span", {}, name), credit, remove);
    });
    find("#alternatives").replaceChildren(...rows);
  };
  adder.onchange = () => {
    const diagnosis = adder.value;
    adder.value = "";
    if (!diagnosis || alternatives.some((each) => each.diagnosis === diagnosis)) return;
    alternatives.push({ diagnosis, credit: 100 });
    changed();
  };
  show();
}
