import type { Geometry } from "geojson";
import { api } from "../lib/api";
import { find, h, uuid } from "../lib/dom";
import { showProblem, toast } from "../lib/toast";
import { boxOf, paintPreview } from "../marks/tools";
import { ROI_COLOUR } from "../viewer/paths";
import type { Content, Editor, Region } from "./content";

const OBJECTIVES = [2, 4, 10, 20, 40];

export function addRegionsTab(editor: Editor): void {
  const { stage, toolbox, content } = editor;
  const lowPower = find<HTMLInputElement>("#low_power");
  lowPower.checked = content.low_power;
  lowPower.onchange = () => {
    content.low_power = lowPower.checked;
    editor.changed("low_power");
    showRegions(editor);
  };
  toolbox.addUnderlay((context, pixel) => {
    for (const { slide, geometry } of content.regions) {
      if (slide === stage.image.id) paintPreview(context, pixel, geometry, ROI_COLOUR, false);
    }
  });
  toolbox.add({
    roi: {
      hasBrush: false,
      taken: () => toast("Drag a box on the slide."),
      preview: (context, pixel, drag) => {
        const box = boxOf(stage, "rectangle", drag);
        if (box) paintPreview(context, pixel, box, ROI_COLOUR, false);
      },
      finish: (drag) => {
        const box = boxOf(stage, "rectangle", drag);
        if (box) addRegion(editor, box).catch(showProblem);
      },
    },
  });
  showRegions(editor);
}

async function addRegion(editor: Editor, geometry: Geometry): Promise<void> {
  editor.toolbox.take("move");
  const shape = uuid();
  const operation = { id: uuid(), changes: [{ shape, state: { kind: "roi", geometry } }] };
  await api("POST", `/api/slides/${editor.stage.image.id}/operations/`, operation);
  const added = (await api<Content>("GET", editor.url)).regions.find((region) => region.uid === shape);
  if (added) editor.content.regions.push(added);
  else toast("The region is saved. It shows here once your review of this case has been approved.");
  showRegions(editor);
}

function showRegions(editor: Editor): void {
  const { regions, low_power } = editor.content;
  find("#region-rule").textContent = low_power
    ? "The overview is enough, so a trainee has no region to visit."
    : "Key regions are equivalent: a trainee has to see any one of them, at the power that it needs.";
  find("#region-notes").replaceChildren(
    ...regions.map((region, at) => rowOf(editor, region, `Region ${at + 1}`)),
  );
  editor.toolbox.repaint();
}

function rowOf(editor: Editor, region: Region, name: string): HTMLElement {
  const note = h("textarea", { value: region.note, rows: 2, maxLength: 1000, ariaLabel: `Note on ${name}` });
  note.placeholder = "What is there to see?";
  const powers = [...new Set([...OBJECTIVES, region.magnification])].map(
    (power) => new Option(`Needs ${power}×`, `${power}`, false, power === region.magnification),
  );
  const power = h("select", { className: "small", ariaLabel: `Magnification that ${name} needs` }, ...powers);
  const key = h("input", { type: "checkbox", checked: region.key });
  const place = editor.place(name, region.slide, "regions", () => editor.stage.goTo(region.geometry));
  const rule = editor.content.low_power ? [] : [h("label", {}, key, "Key"), power];
  const row = h("li", {}, h("div", { className: "line" }, place, ...rule), note);
  row.oninput = () => {
    Object.assign(region, { note: note.value, magnification: Number(power.value), key: key.checked });
    editor.changed("regions");
  };
  return row;
}
