import { api } from "../lib/api";
import { find } from "../lib/dom";
import { onPress } from "../lib/toast";
import { paintDashes } from "../marks/highlights";
import { bindKey } from "../viewer/keys";
import type { Bench } from "./bench";

interface Visit {
  slide: string;
  x: number;
  y: number;
}

interface Suggestion extends Visit {
  name: string;
  mpp: number;
  reason: string;
}

const RING_UM = 40;
/** 20×, in microns for each screen pixel. */
const VIEW_MPP = 0.5;
const REMEMBERED = 500;
const VISITED = `where-next ${document.body.dataset.project}`;
const ARRIVING = "where-next arriving";

export function addWhereNext({ stage, store }: Pick<Bench, "stage" | "store">): void {
  const button = find<HTMLButtonElement>("#where-next");
  const reason = find("#next-reason");
  let shown: Suggestion | null = null;
  const repaint = stage.addLayer((context, pixel) => {
    if (!shown) return;
    const ring = new Path2D();
    ring.arc(shown.x, shown.y, Math.max(RING_UM / shown.mpp, 10 * pixel), 0, 2 * Math.PI);
    paintDashes(context, 1.5 * pixel, ring);
  });
  const show = (place: Suggestion | null, preface = "") => {
    shown = place;
    reason.hidden = !place;
    reason.textContent = place && preface + place.reason;
    if (place) stage.show({ x: place.x, y: place.y, scale: place.mpp / VIEW_MPP });
    repaint();
  };

  onPress(button, async () => {
    await store.outbox.flush();
    const visited: Visit[] = JSON.parse(sessionStorage.getItem(VISITED) ?? "[]");
    const place = await api<Suggestion>("POST", `/api/slides/${stage.image.id}/where-next/`, { visited });
    const { slide, x, y } = place;
    sessionStorage.setItem(VISITED, JSON.stringify([...visited, { slide, x, y }].slice(-REMEMBERED)));
    if (slide === stage.image.id) return show(place);
    sessionStorage.setItem(ARRIVING, JSON.stringify(place));
    location.assign(`/slides/${slide}/`);
  });
  const toggle = find<HTMLInputElement>("#live [role=switch]");
  bindKey("Shift+N", "Go to the most useful place to mark", () => {
    if (!toggle.checked) toggle.click();
    if (!button.ariaBusy) button.click();
  });
  toggle.addEventListener("change", () => show(null));
  store.outbox.confirmed.on(() => show(null));

  const arriving: Suggestion | null = JSON.parse(sessionStorage.getItem(ARRIVING) ?? "null");
  sessionStorage.removeItem(ARRIVING);
  if (arriving?.slide === stage.image.id)
    void stage.opened.then(() => show(arriving, `This is another slide, “${arriving.name}”. `));
}
