import { find, pageData } from "../lib/dom";
import { copy, isLocal } from "../lib/invite";
import { formatTime } from "../lib/time";
import { addCaseChoice } from "../teaching/choosing";
import { sendFormsToApi } from "../teaching/forms";

sendFormsToApi();
for (const time of document.querySelectorAll("time")) time.textContent = formatTime(time.dateTime);
if (document.querySelector("#offered")) addCaseChoice();

const link = document.querySelector<HTMLInputElement>("#link");
if (link) {
  find("#copy-link").onclick = () => copy(link.value);
  find("#local-link").hidden = !isLocal(link.value);
}

if (document.querySelector("#confusions")) {
  const { confusionFigure } = await import("../teaching/confusions");
  find("#confusions").append(confusionFigure(pageData("confusion-counts")));
}
