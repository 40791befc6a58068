import { find } from "../lib/dom";

function showSize(form: HTMLFormElement): void {
  const values = new FormData(form);
  const masks = new Set(["", ...values.getAll("masks"), values.getAll("own-masks").join(" ")]).size;
  const settings = (masks + Number(values.has("baseline"))) * values.getAll("scales").length;
  const runs = settings * Number(values.get("seeds"));
  const minutes = (runs * Number(find("[name=length] :checked", form).dataset.seconds)) / 60;
  const time = minutes < 90 ? `${Math.ceil(minutes)} min` : `${(minutes / 60).toFixed(1)} hours`;
  find("#size").textContent =
    runs > 0 ? `${runs} run${runs > 1 ? "s" : ""}, roughly ${time} on one worker` : "";
}

const form = document.querySelector<HTMLFormElement>("#new-experiment");
if (form) {
  form.addEventListener("input", () => showSize(form));
  showSize(form);
}
