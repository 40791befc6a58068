import { find } from "../lib/dom";
import { showProblem } from "../lib/toast";

/** Says on the button which cases it will take, and searches without losing what was typed above. */
export function addCaseChoice(): void {
  const offered = find("#offered");
  const count = () => {
    const label = offered.querySelector<HTMLElement>("#chosen");
    if (!label) return;
    const ticked = offered.querySelectorAll(":checked").length;
    const number = ticked || Number(label.dataset.all);
    const each = find<HTMLInputElement>("#each").value;
    const cases = number === 1 ? "1 case" : `${ticked ? "" : "all "}${number.toLocaleString()} cases`;
    label.textContent = each ? `${each} of each diagnosis` : cases;
  };
  offered.addEventListener("input", count);
  count();

  const search = find<HTMLFormElement>("#search");
  search.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      const response = await fetch(`?${new URLSearchParams({ q: String(new FormData(search).get("q")) })}`);
      const found = new DOMParser().parseFromString(await response.text(), "text/html");
      // Cases that were ticked stay in the list, so that several searches can add up.
      const kept = [...offered.querySelectorAll("tr:has(:checked)")];
      const parts = find("#offered", found);
      if (kept.length && !parts.querySelector("tbody")) throw new Error("No diagnosed case matches.");
      for (const row of kept)
        parts.querySelector(`tr:has([value="${find<HTMLInputElement>("input", row).value}"])`)?.remove();
      offered.replaceChildren(...parts.childNodes);
      offered.querySelector("tbody")?.prepend(...kept);
      count();
    } catch (error) {
      showProblem(error);
    }
  });
}
