import { find, h } from "../lib/dom";

const actions = new Map<string, () => void>();

function nameOf(event: KeyboardEvent): string {
  const named = event.key.length > 1 || /[a-z]/i.test(event.key);
  const modifiers = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.shiftKey && named ? "shift+" : ""}`;
  return `${modifiers}${event.key.toLowerCase()}`;
}

export function isTyping(event: KeyboardEvent): boolean {
  const fields = "input:not([type=range], [type=checkbox], [type=radio]), textarea, select, dialog";
  const { target, key } = event;
  return (
    target instanceof Element &&
    Boolean(target.closest(key.startsWith("Arrow") ? `${fields}, input` : fields))
  );
}

/** Lists a shortcut in the dialog that `?` opens. */
export function explainKey(keys: string, description: string): void {
  find("#keys tbody").append(h("tr", {}, h("td", {}, h("kbd", {}, keys)), h("td", {}, description)));
}

/** Binds a key such as "B" or "Ctrl+Shift+Z". */
export function bindKey(key: string, description: string | null, action: () => void): void {
  actions.set(key.toLowerCase(), action);
  if (description) explainKey(key, description);
}

/** Gives a control its tooltip, and the shortcut in its `data-key`. */
export function bindLink(control: HTMLElement): void {
  const { key } = control.dataset;
  control.title = `${control.ariaLabel}${key ? ` (${key})` : ""}`;
  if (key) bindKey(key, control.ariaLabel, () => control.click());
}

export function bindButton(button: HTMLElement, action: () => void): void {
  button.addEventListener("click", action);
  bindLink(button);
}

document.addEventListener("keydown", (event) => {
  const action = actions.get(nameOf(event));
  if (!action || event.altKey || isTyping(event)) return;
  event.preventDefault();
  action();
});
