import { CellPainter } from "../cells/painter";
import { type CellSet, Squares } from "../cells/squares";
import { api } from "../lib/api";
import { find, h, swatch } from "../lib/dom";
import { onPress } from "../lib/toast";
import { bindKey } from "../viewer/keys";
import { stillLayerOf } from "../viewer/still-layer";
import type { Bench } from "./bench";

/** Whether cells are shown carries over from slide to slide. */
const REMEMBERED = "skinapp.cells";

const natureOf = ({ synthetic }: CellSet) => (synthetic ? "Synthetic" : "Predicted");

/** The controls of annotations/_cells.html. */
export function addCells({ stage, socket }: Bench): void {
  const panel = find("#cells");
  const choice = find<HTMLSelectElement>("select", panel);
  const visible = find<HTMLInputElement>("[role=switch]", panel);
  const trouble = find("[role=alert]", panel);
  const layer = stillLayerOf(stage);
  let sets: CellSet[] = [];
  let painter: CellPainter | null = null;
  let retry = 0;

  // Under the shapes.
  layer.parts.unshift({
    touches: (box, pixel) => visible.checked && Boolean(painter?.touches(box, pixel)),
    paint: (context, pixel, box) => painter?.paint(context, pixel, box),
  });

  /** A square that did not arrive must not pass for one without cells. */
  const warnAndRetry = (delay: number) => {
    trouble.hidden = false;
    clearTimeout(retry);
    retry = setTimeout(() => {
      trouble.hidden = true;
      layer.refresh();
    }, delay + 100);
  };

  const repaint = () => {
    const set = visible.checked ? sets[choice.selectedIndex] : undefined;
    stage.captions.set("cells", set ? `${natureOf(set)} cells` : "");
    layer.refresh();
  };

  const choose = () => {
    const set = sets[choice.selectedIndex];
    panel.hidden = !set;
    painter = set ? new CellPainter(set, new Squares(set, warnAndRetry), stage.image) : null;
    repaint();
    if (!set) return;
    const badge = find(".badge", panel);
    badge.textContent = natureOf(set);
    badge.classList.toggle("synthetic", set.synthetic);
    badge.title = set.source;
    find("label span", panel).textContent = sets.length > 1 ? "Show cells" : set.name;
    const legend = set.classes.map(({ name, colour, count }) =>
      h("li", {}, swatch(colour), name, h("output", {}, count.toLocaleString("en"))),
    );
    find(".legend", panel).replaceChildren(...legend);
  };

  const load = async () => {
    // When the server is away, the socket's return brings us here again.
    const found = await api<CellSet[]>("GET", `/api/slides/${stage.image.id}/cell-sets/`).catch(() => sets);
    if (JSON.stringify(found) === JSON.stringify(sets)) return;
    const chosen = choice.value;
    sets = found;
    choice.replaceChildren(...sets.map(({ id, name }) => new Option(name, id, false, id === chosen)));
    choice.hidden = sets.length < 2;
    choose();
  };

  visible.checked = localStorage.getItem(REMEMBERED) === "true";
  visible.addEventListener("change", () => {
    localStorage.setItem(REMEMBERED, String(visible.checked));
    repaint();
  });
  choice.addEventListener("change", choose);
  bindKey("N", "Show or hide the cells", () => sets.length && visible.click());
  onPress(find("button", panel), async () => {
    const set = sets[choice.selectedIndex];
    if (!set || !confirm(`Delete the cells “${set.name}” for everyone? This cannot be undone.`)) return;
    await api("DELETE", `/api/cell-sets/${set.id}/`);
    await load();
  });
  socket.received.on(({ type }) => type === "cells" && load());
  socket.opened.on(load);
  void load();
}
