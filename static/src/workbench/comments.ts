import { api } from "../lib/api";
import { find, h, uuid } from "../lib/dom";
import { Outbox } from "../lib/outbox";
import { formatTime } from "../lib/time";
import { onPress, showProblem } from "../lib/toast";
import type { Shape } from "../marks/store";
import { bindKey } from "../viewer/keys";
import { partsOf } from "../viewer/paths";
import type { Bench } from "./bench";
import { showTab } from "./tabs";

interface Comment {
  id: string;
  shape: string;
  text: string;
  resolves: boolean;
  /** These two are missing until the server has it. */
  author?: string;
  created_at?: string;
}

/** A thread for each shape. The selected shape's is open, with the box to write in. */
export function addComments({ stage, socket, store, labels, selection }: Bench): void {
  const url = `/api/slides/${stage.image.id}/comments/`;
  const outbox = new Outbox<Comment, Comment>(url);
  const form = find<HTMLFormElement>("#comment-form");
  const box = find<HTMLTextAreaElement>("textarea", form);
  const resolve = find<HTMLButtonElement>("[name=resolve]", form);
  let saved: Comment[] = [];
  let threads = new Map<string, Comment[]>();
  let current: string | null = null;

  const isOpen = (thread: Comment[]) => thread.at(-1)?.resolves === false;
  const nameOf = (shape?: Shape) =>
    !shape
      ? "A deleted shape"
      : (labels.byId.get(shape.label)?.name ?? (shape.kind === "roi" ? "ROI" : `A ${shape.kind}`));

  function entry({ id, author, created_at, text, resolves }: Comment): HTMLElement {
    const remove = h("button", { className: "icon icon-trash-2", ariaLabel: "Delete this comment" });
    onPress(remove, () => api("DELETE", `/api/comments/${id}/`).then(refresh));
    const byline = created_at ? `${author}, ${formatTime(created_at)}` : "Not sent yet, kept in this browser";
    const header = h("small", {}, resolves ? `Resolved by ${byline}` : byline);
    return h("li", {}, author === find("#people").dataset.user && remove, header, text && h("p", {}, text));
  }

  function render(): void {
    const waiting = outbox.pending.filter(({ id }) => !saved.some((comment) => comment.id === id));
    threads = Map.groupBy([...saved, ...waiting], (comment) => comment.shape);
    const shown = [...threads].sort(([, a], [, b]) => Number(isOpen(b)) - Number(isOpen(a)));
    if (current && !threads.has(current)) shown.unshift([current, []]);
    const cards = shown.map(([id, thread]) => {
      const shape = store.shapes.get(id);
      const onclick = () => {
        if (shape) stage.goTo(shape.geometry);
        selection.set(shape ? [id] : []);
        current = id;
        render();
      };
      const state = thread.length && !isOpen(thread) ? " (resolved)" : "";
      const title = h("button", { className: "link", onclick }, nameOf(shape), state);
      const entries = id === current || isOpen(thread) ? thread.map(entry) : [];
      return h(
        "div",
        { className: "thread", ariaCurrent: String(id === current) },
        title,
        h("ol", {}, ...entries),
      );
    });
    find("#threads").replaceChildren(...cards);
    // A draft outlives its selection, as when someone else deletes the shape.
    form.hidden = !current;
    resolve.hidden = !isOpen(threads.get(current ?? "") ?? []);
    find("#no-selection").hidden = Boolean(current);
    find("#open-threads").textContent = String([...threads.values()].filter(isOpen).length || "");
    repaint();
  }

  async function refresh(): Promise<void> {
    saved = await api<Comment[]>("GET", url).catch(() => saved);
    render();
  }

  function send(resolves: boolean): void {
    const text = box.value.trim();
    if (current && (text || resolves)) outbox.send({ id: uuid(), shape: current, text, resolves });
    box.value = "";
  }

  const repaint = stage.addLayer((context) => {
    for (const [id, thread] of threads) {
      const shape = store.shapes.get(id);
      if (shape && isOpen(thread)) paintBubble(context, shape, thread.length);
    }
  });

  form.onsubmit = (event) => {
    event.preventDefault();
    send(event.submitter === resolve);
  };
  bindKey("C", "Comment on the selected shape", () => {
    showTab("team");
    box.focus();
  });
  selection.changed.on(() => {
    if (selection.ids.size === 1) [current = null] = selection.ids;
    else if (!box.value) current = null;
    render();
  });
  store.changed.on(() => threads.size && repaint());
  outbox.changed.on(render);
  outbox.confirmed.on((comment) => {
    if (!saved.some(({ id }) => id === comment.id)) saved.push(comment);
  });
  outbox.refused.on(showProblem);
  socket.received.on(({ type }) => type === "comments" && refresh());
  socket.opened.on(refresh);
}

function paintBubble(context: CanvasRenderingContext2D, { geometry }: Shape, count: number): void {
  const [x, y] = partsOf(geometry)[0]?.[0] ?? [];
  const tip = context.getTransform().transformPoint({ x, y });
  context.save();
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, tip.x, tip.y);
  const bubble = new Path2D();
  bubble.roundRect(0, -20, 22, 20, [10, 10, 10, 0]);
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#1c212c", lineWidth: 1.5 });
  context.fill(bubble);
  context.stroke(bubble);
  Object.assign(context, { fillStyle: "#1c212c", font: "600 11px system-ui", textAlign: "center" });
  context.fillText(String(count), 11, -6);
  context.restore();
}
