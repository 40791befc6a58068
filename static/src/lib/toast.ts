import { find, h } from "./dom";

/** Problems stay until they are dismissed. */
export function toast(message: string, kind: "info" | "problem" = "info", actions: Node[] = []): HTMLElement {
  const list = find("#toasts");
  const same = [...list.children].find((other) => other.firstChild?.textContent === message);
  if (!actions.length) same?.remove();
  const close = h("button", { className: "icon icon-x", ariaLabel: "Dismiss", onclick: () => note.remove() });
  const note = h("div", { className: `toast ${kind}` }, h("span", {}, message), ...actions, close);
  list.append(note);
  if (kind === "info") setTimeout(() => note.remove(), 5000);
  return note;
}

export function showProblem(error: unknown): void {
  toast(error instanceof Error ? error.message : String(error), "problem");
}

/** Runs a button's task, showing that it is busy and why it failed. */
export function onPress(button: HTMLButtonElement, task: () => Promise<unknown>): void {
  button.addEventListener("click", async () => {
    button.ariaBusy = "true";
    await task().catch(showProblem);
    button.ariaBusy = null;
  });
}
