import type { Stage, View } from "./stage";

const SETTLE_MS = 300;

function read(prefix: string, address: string = location.href): View | null {
  const text = new URLSearchParams(new URL(address).hash.slice(1)).get(prefix) ?? "";
  const [x = NaN, y = NaN, scale = NaN, rotation = 0, flipped = 0] = text.split(",").map(Number);
  return [x, y, scale, rotation].every(Number.isFinite) && scale > 0
    ? { x, y, scale, rotation, flipped: flipped === 1 }
    : null;
}

/** Keeps the address at the exact view, so that it can be sent, bookmarked and reloaded. Returns a writer. */
export function keepViewInAddress(stage: Stage, name = "view"): () => void {
  const restore = (address?: string) => {
    const view = read(name, address);
    if (view) stage.show(view, true);
  };
  const write = () => {
    const { x, y, scale, rotation, flipped } = stage.view(true);
    const parts = new URLSearchParams(location.hash.slice(1));
    parts.set(name, [x.toFixed(1), y.toFixed(1), scale.toPrecision(5), rotation, Number(flipped)].join());
    history.replaceState(null, "", `#${parts.toString().replaceAll("%2C", ",")}`);
  };
  let timer = 0;
  stage.viewer.addOnceHandler("open", () => restore());
  // Not the present address: `write` may have replaced it before this event arrives.
  addEventListener("hashchange", (event) => restore(event.newURL));
  stage.moved.on(() => {
    clearTimeout(timer);
    timer = setTimeout(write, SETTLE_MS);
  });
  return write;
}

export const addressHasView = (name: string) => read(name) !== null;
