import { api } from "../lib/api";
import { find, h, uuid } from "../lib/dom";
import { formatTime } from "../lib/time";
import { onPress, showProblem, toast } from "../lib/toast";
import type { Shape } from "../marks/store";
import type { Bench } from "./bench";

interface Entry {
  sequence: number;
  author: string | null;
  created_at: string;
  summary: string;
  conflict: boolean;
}

const PAGE = 30;
const REFRESH_MS = 400;

/** The slide's edits. Choosing one shows the slide as it was then, before anything is restored. */
export function addHistory({ stage, store, selection }: Bench): void {
  const url = `/api/slides/${stage.image.id}/history/`;
  const [list, banner, tab] = [find("#history"), find("#past"), find("#tab-team")];
  const older = find<HTMLButtonElement>("#older");
  let entries: Entry[] = [];
  let shown: Entry | null = null;
  let timer = 0;

  function render(): void {
    const rows = entries.map((entry) => {
      const byline = `${entry.sequence}. ${entry.author ?? "Imported"}, ${formatTime(entry.created_at)}`;
      const conflict = entry.conflict && h("span", { className: "badge warning" }, "Conflict");
      const onclick = () => look(entry === shown ? null : entry).catch(showProblem);
      const ariaPressed = String(entry.sequence === shown?.sequence);
      return h("button", { onclick, ariaPressed }, h("small", {}, byline, " ", conflict), entry.summary);
    });
    list.replaceChildren(
      ...(rows.length ? rows : [h("p", { className: "muted" }, "Nothing has been drawn yet.")]),
    );
  }

  async function load(before?: number): Promise<void> {
    const page = await api<Entry[]>("GET", before ? `${url}?before=${before}` : url);
    entries = before ? [...entries, ...page] : page;
    older.hidden = page.length < PAGE;
    render();
  }

  async function look(entry: Entry | null): Promise<void> {
    shown = entry;
    const shapes = entry && (await api<Shape[]>("GET", `${url}shapes/?at=${entry.sequence}`));
    if (shown !== entry) return;
    selection.set([]);
    store.showPast(shapes);
    banner.hidden = !entry;
    find("span", banner).textContent = `The slide as it was after edit ${entry?.sequence}`;
    render();
  }

  const rewind = (only: boolean) => async () => {
    await store.outbox.flush();
    await api("POST", url, { id: uuid(), sequence: shown?.sequence, only });
    await look(null);
    toast("Done. It is in the history, where it can be taken back.");
  };
  onPress(find("#restore"), rewind(false));
  onPress(find("#take-back"), rewind(true));
  onPress(find("#leave-past"), () => look(null));
  onPress(older, () => load(entries.at(-1)?.sequence));

  const refreshIfVisible = () => {
    clearTimeout(timer);
    // While offline the list just stays as it is.
    if (!tab.hidden && !shown) timer = setTimeout(() => load().catch(() => {}), entries.length && REFRESH_MS);
  };
  store.changed.on(refreshIfVisible);
  new MutationObserver(refreshIfVisible).observe(tab, { attributeFilter: ["hidden"] });
}
