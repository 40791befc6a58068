import { find } from "../lib/dom";
import { droppedFiles, type Picked, uploadAll } from "../upload/uploads";

const zone = find("#drop-zone");
const start = (files: Picked[]) => uploadAll(files, find("#uploads"));

for (const input of zone.querySelectorAll("input")) {
  const take = () => {
    start([...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    input.value = "";
  };
  input.addEventListener("change", take);
  // On a slow link, files can be chosen before this script has arrived.
  take();
}
// On the whole page, or a near miss would make the browser open the file itself.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
document.addEventListener("dragleave", () => zone.classList.remove("over"));
document.addEventListener("drop", async (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  if (event.dataTransfer) start(await droppedFiles(event.dataTransfer));
});
