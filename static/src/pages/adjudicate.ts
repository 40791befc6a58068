import { find, h, pageData, swatch } from "../lib/dom";
import { addConsensus } from "../review/consensus";
import { addDisputes } from "../review/disputes";
import { Draft, labelNames, readings, type SlideReadings, sources } from "../review/readings";
import { openViewer } from "../viewer/controls";
import { bindKey, explainKey } from "../viewer/keys";
import { outline, pathOf } from "../viewer/paths";
import { addTabs } from "../workbench/tabs";

const stage = openViewer(pageData("image"));
const slide = readings.slides.find(({ id }) => id === stage.image.id) as SlideReadings;
const draft = new Draft();

function toggle(name: string, colour: string, hidden = false): HTMLInputElement {
  const box = h("input", { type: "checkbox", checked: true, onchange: () => repaint() });
  find("#readers").append(h("label", { hidden }, box, swatch(colour), ` ${name}`));
  return box;
}

const layers = sources.map((source, number) => {
  const shapes = slide.shapes[number] ?? [];
  const box = toggle(source.name, source.colour, number === sources.length - 1 && !shapes.length);
  if (number < 9) bindKey(String(number + 1), null, () => box.click());
  return { ...source, shapes, box };
});
const disputed = toggle("Disputes", "#ff1744");
bindKey("0", "Show or hide the disputes", () => disputed.click());
explainKey("1 to 9", "Show or hide an expert's marks");

const label = find<HTMLSelectElement>("#shown-label");
const used = new Set(slide.shapes.flat().map((shape) => shape.label));
const labels = Object.entries(labelNames).filter(([id]) => used.has(id));
label.append(...[["", "All labels"], ...labels].map(([value, name]) => h("option", { value }, name)));
label.onchange = () => repaint();

const repaintMarks = stage.addLayer((context, pixel) => {
  layers.forEach(({ shapes, colour, box }, number) => {
    for (const shape of box.checked ? shapes : []) {
      if (label.value && shape.label !== label.value) continue;
      // Each expert's dots are smaller than the last one's, so that all show on a cell that all marked.
      const width = shape.geometry.type.endsWith("Point") ? Math.max(3, 9 - 3 * number) : 1.5;
      context.setLineDash(shape.kind === "roi" ? [9 * pixel, 6 * pixel] : []);
      outline(context, pathOf(shape.geometry), colour, width * pixel);
    }
  });
});
const repaintDisputes = addDisputes(stage, slide, draft, () => disputed.checked);

function repaint(): void {
  repaintMarks();
  repaintDisputes();
}

addConsensus(stage, slide, draft);
addTabs();
const otherSlide = document.querySelector<HTMLSelectElement>("#other-slide");
otherSlide?.addEventListener("change", () => location.assign(otherSlide.value));
