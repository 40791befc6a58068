import { api } from "../lib/api";
import { find, pageData } from "../lib/dom";
import { Toolbox } from "../marks/toolbox";
import { addCaseTab } from "../teaching/case-tab";
import { type Content, Editor } from "../teaching/content";
import { type Defaults, QuestionsTab } from "../teaching/questions-tab";
import { addRegionsTab } from "../teaching/regions-tab";
import { TourTab } from "../teaching/tour-tab";
import { openViewer } from "../viewer/controls";
import type { SlideImage } from "../viewer/stage";
import { addTabs, showTab } from "../workbench/tabs";

const data = pageData<
  Defaults & { image: SlideImage; slides: string[]; content: Content; most_stops: number }
>("authoring");
const stage = openViewer(data.image);
const editor = new Editor(stage, new Toolbox(stage, {}), data.content, data.slides);
addCaseTab(editor);
addRegionsTab(editor);
new QuestionsTab(editor, data);
const tour = new TourTab(editor, data.most_stops);

addTabs();
const asked = new URLSearchParams(location.search).get("tab");
if (asked && document.getElementById(`tab-${asked}`)) showTab(asked);
find("[role=tablist]").addEventListener("click", () => {
  editor.toolbox.take("move");
  tour.halt();
});

const preview = find<HTMLFormElement>("#preview");
preview.addEventListener("submit", async (event) => {
  event.preventDefault();
  await editor.flush();
  await api("POST", preview.dataset.reset ?? "");
  preview.submit();
});
