import { api } from "../lib/api";
import { find, h } from "../lib/dom";
import { formatArea } from "../marks/sizes";
import type { Bench } from "./bench";

interface Total {
  name: string;
  count: number;
  area_px: number;
}

const SETTLE_MS = 400;

/** Uniting a slide's marks is real work, so the server is asked only while the table is open. */
export function addLabelTotals({ stage, store }: Bench): void {
  const details = find<HTMLDetailsElement>("#label-totals");
  let timer = 0;
  let latest: AbortController | undefined;

  const row = (...cells: string[]) => h("tr", {}, ...cells.map((text) => h("td", {}, text)));
  const rowOf = ({ name, count, area_px }: Total) =>
    row(name, count.toLocaleString("en"), area_px ? formatArea(area_px, stage.image.mpp, true) : "");

  async function load(): Promise<void> {
    if (!details.open) return;
    latest?.abort();
    latest = new AbortController();
    const { signal } = latest;
    const url = `/api/slides/${stage.image.id}/label-totals/`;
    const rows = await api<Total[]>("GET", url, undefined, { signal }).then(
      (totals) => (totals.length ? totals.map(rowOf) : [row("Nothing is marked yet.")]),
      (error) => [row(error.message)],
    );
    if (!signal.aborted) find("tbody", details).replaceChildren(...rows);
  }

  details.ontoggle = load;
  store.changed.on(() => {
    clearTimeout(timer);
    timer = setTimeout(load, SETTLE_MS);
  });
}
