import { find } from "../lib/dom";
import type { Outbox } from "../lib/outbox";

export function showSaveState<Body extends { id: string }, Reply>({
  outbox,
}: {
  outbox: Outbox<Body, Reply>;
}): void {
  const element = find("#save-state");
  outbox.changed.on(() => {
    const count = outbox.pending.length;
    const state = !count ? "saved" : outbox.trouble ? "unsaved" : "saving";
    const unsaved = `${count} unsaved ${count === 1 ? "edit" : "edits"}, kept in this browser`;
    element.dataset.state = state;
    element.textContent = { saved: "Saved", saving: "Saving…", unsaved }[state];
    element.title = outbox.trouble ?? "";
  });
}
