import { outline, pathOf, ROI_COLOUR, roughPathOf } from "../viewer/paths";
import type { Stage } from "../viewer/stage";
import { boxBehind, grown, overlap, stillLayerOf } from "../viewer/still-layer";
import { paintCaptionsLast } from "./captions";
import type { LabelPanel } from "./labels";
import { companions, painters } from "./painters";
import { type Entry, ShapeIndex } from "./shape-index";
import { byStack } from "./stacking";
import type { Shape, ShapeStore } from "./store";

export const FILL_ALPHA = 0.45;
const UNLABELLED = "#37474f";

// Sizes are in CSS pixels. A mark smaller than DOT is a dot, and one smaller than SMALL has a plain edge.
const DOT = 4;
const SMALL = 32;
/** Corners of an outline that are closer together than this may be left out. */
const STEP = 1.5;
/** How far a painter's text may lie from its shape. */
const TEXT_REACH = 600;
/** With more points than this in a patch, they are plain dots. */
const CROWD = 500;

/** Marks and ROIs go on the still layer. The few shapes of other kinds are painted in every frame. */
export function showShapes(stage: Stage, store: ShapeStore, labels: LabelPanel): void {
  const index = new ShapeIndex();
  const still = stillLayerOf(stage);
  const colourOf = ({ kind, label }: Shape) =>
    kind === "roi" ? ROI_COLOUR : (labels.byId.get(label)?.colour ?? UNLABELLED);

  still.parts.push({
    touches: (box) => index.tree.collides(box),
    paint(context, pixel, box) {
      for (const batch of inPaintingOrder(index.tree.search(box), pixel)) {
        const { shape } = batch[0] as Entry;
        const display = labels.display(shape.label);
        const isFilled = display === "filled" && shape.kind === "mark";
        if (display !== "hidden") paintBatch(context, pixel, batch, colourOf(shape), isFilled);
      }
      return undefined;
    },
  });

  function paintOthers(context: CanvasRenderingContext2D, pixel: number): void {
    const inView = boxBehind(stage.slideToScreen(), stage.screenSize.x, stage.screenSize.y);
    const inReach = grown(inView, TEXT_REACH * pixel);
    for (const { shape } of index.others.filter((entry) => overlap(entry, inReach))) {
      if (labels.display(shape.label) === "hidden") continue;
      const painter = painters.get(shape.kind);
      context.save();
      if (painter) painter(context, pixel, shape);
      else outline(context, pathOf(shape.geometry), colourOf(shape), 1.5 * pixel);
      context.restore();
    }
    for (const paint of companions.painters) paint(context, pixel);
  }
  const repaintOthers = stage.addLayer((...frame) => paintCaptionsLast(() => paintOthers(...frame)));
  companions.changed.on(repaintOthers);

  let isDue = false;
  store.changed.on(() => {
    if (isDue) return;
    isDue = true;
    // One edit changes the store several times in a row.
    queueMicrotask(() => {
      isDue = false;
      const { shapes } = store;
      const changed = index.update(shapes);
      if (changed.length) still.refresh(changed);
      repaintOthers();
      stage.element.dataset.shapes = String(shapes.size);
    });
  });
  labels.displayChanged.on(() => {
    still.refresh();
    repaintOthers();
  });
}

const widthOf = ({ minX, minY, maxX, maxY }: Entry) => Math.max(maxX - minX, maxY - minY);

/** Batches of one kind and label: marks as they are stacked, and over them dots, points and ROIs. */
function inPaintingOrder(entries: Entry[], pixel: number): Entry[][] {
  const keyOf = (entry: Entry) => {
    const { kind, label } = entry.shape;
    if (kind !== "mark") return `~${label}`;
    return entry.isPoint || widthOf(entry) < DOT * pixel ? String(label) : "";
  };
  const groups = Map.groupBy(entries, keyOf);
  const runs: Entry[][] = [];
  for (const entry of groups.get("")?.sort((a, b) => byStack(a.shape, b.shape)) ?? []) {
    const run = runs.at(-1);
    if (run && run[0]?.shape.label === entry.shape.label) run.push(entry);
    else runs.push([entry]);
  }
  // The same order in every patch, or shapes that overlap would change colour at its edge.
  const keys = [...groups.keys()].filter(Boolean).sort();
  return runs.concat(keys.map((key) => groups.get(key) as Entry[]));
}

/** Paints shapes of one kind and label, changing the context's state as seldom as it can. */
function paintBatch(
  context: CanvasRenderingContext2D,
  pixel: number,
  batch: Entry[],
  colour: string,
  isFilled: boolean,
): void {
  const isRoi = batch[0]?.shape.kind === "roi";
  const sizeOf = (entry: Entry) => {
    const size = widthOf(entry) / pixel;
    if (entry.isPoint) return "points";
    return isRoi || size >= SMALL ? "large" : size >= DOT ? "small" : "dots";
  };
  const { dots = [], small = [], large = [], points = [] } = Object.groupBy(batch, sizeOf);
  const path = ({ shape }: Entry) => roughPathOf(shape.geometry, STEP * pixel);
  context.fillStyle = context.strokeStyle = colour;

  context.globalAlpha = FILL_ALPHA;
  for (const entry of isFilled ? large.concat(small) : []) {
    if (entry.shape.geometry.type.endsWith("Polygon")) context.fill(path(entry), "evenodd");
  }
  context.globalAlpha = 1;
  for (const { minX, minY, maxX, maxY } of dots) {
    const [width, height] = [Math.max(maxX - minX, 1.5 * pixel), Math.max(maxY - minY, 1.5 * pixel)];
    context.fillRect((minX + maxX - width) / 2, (minY + maxY - height) / 2, width, height);
  }
  // Browsers draw a line of one device pixel several times as fast as a wider one.
  context.lineWidth = (0.99 * pixel) / devicePixelRatio;
  for (const entry of small) context.stroke(path(entry));
  for (const entry of large) outline(context, path(entry), colour, (isRoi ? 2.5 : 1.5) * pixel);
  for (const entry of points) {
    if (points.length > CROWD && entry.shape.geometry.type === "Point") {
      context.fillRect(entry.minX - 1.5 * pixel, entry.minY - 1.5 * pixel, 3 * pixel, 3 * pixel);
    } else outline(context, pathOf(entry.shape.geometry), colour, 7 * pixel);
  }
}
