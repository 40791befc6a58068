import type { Label } from "../marks/labels";
import type { Edit } from "../marks/store";
import { api } from "./api";
import { download, h } from "./dom";
import { onPress, toast } from "./toast";

/** The shapes in a body for a slide's operations. Other bodies have none. */
export const drawnIn = (body: object) =>
  ((body as { changes?: Edit[] }).changes ?? []).flatMap(({ state }) => state ?? []);

/** As the GeoJSON that we export, so that it can be imported again. */
async function saveShapes(url: string, body: object): Promise<void> {
  const slide = await api<Record<string, unknown>>("GET", url.replace(/operations\/$/, ""));
  const labels = await api<Label[]>("GET", `/api/projects/${slide.project}/labels/`);
  const features = drawnIn(body).map(({ kind, label, geometry, note, details }) => ({
    type: "Feature",
    geometry,
    properties: {
      name: note,
      classification: labels.find(({ id }) => id === label)?.name,
      metadata: { skinapp_kind: kind, skinapp_details: JSON.stringify(details ?? {}) },
    },
  }));
  const { width, height, mpp, bounds } = slide;
  const skinapp = { width, height, mpp, bounds, origin: [0, 0] };
  download(new Blob([JSON.stringify({ type: "FeatureCollection", skinapp, features })]), "unsaved.geojson");
}

/** Offers the shapes of an edit that the server refused, on every page until the user lets them go. */
export function offerRescue(url: string, body: { id: string }, cause: string, forget: () => void): void {
  const save = h("button", { className: "small" }, "Download");
  const discard = h("button", { className: "quiet small" }, "Discard");
  const count = drawnIn(body).length;
  const kept = count === 1 ? "Its shape is" : `Its ${count.toLocaleString("en")} shapes are`;
  const note = toast(`An edit could not be saved. ${cause} ${kept} kept in this browser.`, "problem", [
    save,
    discard,
  ]);
  onPress(save, () => saveShapes(url, body));
  discard.onclick = () => {
    forget();
    note.remove();
  };
}
