import {
  carryOn,
  connectForms,
  connectScaleFields,
  explainMissingThumbnails,
  onSubmit,
} from "../cases/forms";
import { api } from "../lib/api";
import { find, pageData } from "../lib/dom";

const counted = (count: number, thing: string) =>
  `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

function addBulkCalibration(): void {
  const boxes = [...document.querySelectorAll<HTMLInputElement>("#cases tbody [type=checkbox]")];
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const all = find<HTMLInputElement>("#select-page");
  const selected = find("#calibrate-selected");
  find("#cases").addEventListener("change", ({ target }) => {
    if (target === all) for (const box of boxes) box.checked = all.checked;
    const count = ticked().length;
    all.checked = count === boxes.length;
    all.indeterminate = count > 0 && !all.checked;
    selected.hidden = !count;
    selected.textContent = `Calibrate ${counted(count, "selected case")}`;
  });

  const form = find<HTMLFormElement>("#scale");
  let selection = {};
  function open(count: number, chosen: object): void {
    selection = chosen;
    find("#bulk-title").textContent = `Calibrate ${counted(count, "case")}`;
    find<HTMLDialogElement>("#bulk-scale").showModal();
  }
  selected.addEventListener("click", () => open(ticked().length, { cases: ticked() }));
  const matching = document.querySelector<HTMLElement>("#calibrate-all");
  matching?.addEventListener("click", () =>
    open(Number(matching.dataset.count), { filter: pageData("filter") }),
  );

  connectScaleFields(form);
  onSubmit(form, async (values, button) => {
    const restoring = button?.getAttribute("name") === "restore";
    const url = `/api/projects/${document.body.dataset.project}/scales/${restoring ? "undo/" : ""}`;
    const { changed, kept } = await api<{ changed: number; kept: number }>("POST", url, {
      ...values,
      ...selection,
    });
    const done = `${counted(changed, "slide")} ${restoring ? "back to the file's own scale" : "calibrated"}.`;
    carryOn(kept ? `${done} ${counted(kept, "slide")} unchanged.` : done);
  });
}

connectForms();
explainMissingThumbnails();
if (document.querySelector("#cases")) addBulkCalibration();
