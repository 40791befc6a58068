import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { cutAlong, erased, merged, partsApart, subtracted } from "../../static/src/marks/edits";
import { frameOf, GRIPS, outlineOf, placeIn, resized, spanned } from "../../static/src/marks/frames";
import { handlesOf } from "../../static/src/marks/handles";
import {
  areaOf,
  cut,
  enclosed,
  piecesOf,
  polygon,
  stroke,
  subtract,
  unite,
} from "../../static/src/marks/polygons";
import { formatArea, formatSize } from "../../static/src/marks/sizes";
import { joinedBy, raisedToTop, rivalsOf } from "../../static/src/marks/stacking";
import { distance, line, shifted } from "../../static/src/marks/vertices";
import { partsOf } from "../../static/src/viewer/paths";

fc.configureGlobal({ seed: 1, numRuns: 100 });

const holds = (name, ...parts) => test(name, () => fc.assert(fc.property(...parts)));
const near = (actual, expected, slack) =>
  assert.ok(Math.abs(actual - expected) <= slack, `${actual} is not within ${slack} of ${expected}`);
const size = (area) => (area ? areaOf(area) : 0);
const points = (...numbers) => numbers.flatMap((x, index) => (index % 2 ? [] : { x, y: numbers[index + 1] }));
const box = (left, top, right, bottom) => polygon(points(left, top, right, top, right, bottom, left, bottom));
const mark = (id, geometry, more) => ({ id, kind: "mark", label: "EP", note: "", geometry, ...more });

// Far from the origin, as on a real slide.
const FAR = 150_000;
const coordinate = fc.integer({ min: 0, max: 100_000 }).map((hundredths) => FAR + hundredths / 100);
const point = fc.record({ x: coordinate, y: coordinate });
const path = fc.array(point, { minLength: 1, maxLength: 10 });
const radius = fc.integer({ min: 2, max: 80 });
const blob = fc.tuple(path, radius).map(([along, width]) => stroke(along, width));
const frame = fc
  .tuple(fc.constantFrom("rectangle", "ellipse"), point, point, fc.integer({ min: 0, max: 359 }))
  .map(([form, from, to, turn]) => spanned(form, from, to, { x: Math.cos(turn), y: Math.sin(turn) }))
  .filter(({ across, down }) => [across, down].every(({ x, y }) => Math.hypot(x, y) > 5));

holds("a stroke covers every place that the brush passed", path, radius, (along, width) => {
  const painted = stroke(along, width);
  for (const place of along) assert.equal(subtract(stroke([place], width * 0.7), painted), null);
});

test("scrubbing to and fro along one line paints all of it", () => {
  const scrubbed = stroke(points(0, 0, 50, 0, 400, 0, 200, 0, 100, 0, 60, 0), 10);
  near(size(scrubbed), 400 * 20 + Math.PI * 100, 30);
});

holds("a union is one area and what the other adds to it", blob, blob, (a, b) => {
  near(size(unite([a, b])), size(a) + size(subtract(b, a)), 50);
});

holds("the way that a file winds its rings makes no difference", blob, blob, (a, b) => {
  const coordinates = piecesOf(a).map((piece) => piece.coordinates.map((ring) => ring.toReversed()));
  near(size(unite([{ type: "MultiPolygon", coordinates }, b])), size(unite([a, b])), 1);
});

holds("the pieces of a cut add up to the whole and do not overlap", blob, coordinate, (area, x) => {
  const pieces = cut(area, points(x, 0, x, 2 * FAR));
  const xs = partsOf(area).flatMap((ring) => ring.map(([x]) => x));
  if (Math.min(...xs) + 2 < x && x < Math.max(...xs) - 2) assert.ok(pieces.length > 1);
  if (!pieces.length) return;
  const sum = pieces.reduce((total, piece) => total + size(piece), 0);
  near(sum, size(area), 100);
  near(size(unite(pieces)), sum, 1);
});

test("a line that stops inside a shape splits nothing, and parts that it misses stay together", () => {
  const pair = mark("a", unite([box(0, 0, 100, 100), box(200, 0, 300, 100)]));
  assert.deepEqual(cutAlong(points(30, -10, 30, 50), [pair]), []);
  const [kept, severed] = cutAlong(points(30, -10, 30, 110), [pair]);
  assert.deepEqual([kept.shape, piecesOf(kept.state.geometry).length], ["a", 2]);
  near(size(severed.state.geometry), 3000, 5);
  assert.equal(partsApart(pair).length, 2);
});

test("a bow-tie keeps both lobes", () => {
  assert.deepEqual(piecesOf(enclosed(points(0, 0, 100, 100, 100, 0, 0, 100))).map(size), [2500, 2500]);
});

test("a stroke joins only marks that leave it on top, and a merge shows nothing that was painted over", () => {
  const labels = new Map([["EPN", { parent: "EP" }]]);
  const old = mark("old", box(0, 0, 100, 100), { stack: 1 });
  const over = mark("over", box(50, 0, 100, 100), { stack: 2, label: "DE" });
  const nest = mark("nest", box(0, 0, 20, 20), { stack: 3, label: "EPN" });
  const [fresh, clear] = [4, 0].map((stack) => mark(`m${stack}`, box(100, 0, 200, 100), { stack }));
  const rivals = rivalsOf("EP", [old, over, nest, fresh], labels);
  assert.deepEqual(rivals, [over]);
  assert.deepEqual(joinedBy(box(0, 0, 30, 30), [old], rivals), [old]);
  assert.deepEqual(joinedBy(box(40, 0, 60, 30), [old], rivals), []);
  assert.deepEqual(joinedBy(box(90, 0, 110, 30), [old, fresh, clear], rivals), [fresh, clear]);
  const [grown] = merged(raisedToTop([old, fresh], rivals));
  assert.deepEqual([grown.shape, size(grown.state.geometry)], [fresh.id, 15_000]);
});

test("merging keeps holes and notes, and subtracting keeps a shape of another label", () => {
  const ring = mark("ring", subtract(box(0, 0, 100, 100), box(40, 40, 60, 60)), { note: "one" });
  const [grown, gone] = merged([ring, mark("b", box(90, 0, 200, 100), { note: "two" })]);
  assert.deepEqual([size(grown.state.geometry), grown.state.note, gone.state], [19_600, "one\ntwo", null]);
  const edits = subtracted(ring, [
    mark("b", box(5, 5, 15, 15)),
    mark("c", box(70, 70, 80, 80), { label: "DE" }),
  ]);
  assert.deepEqual(
    edits.map(({ shape, state }) => [shape, state && size(state.geometry)]),
    [
      ["ring", 9400],
      ["b", null],
    ],
  );
});

test("the eraser takes single points, and spares an ROI while it rubs at a mark", () => {
  const dots = mark("dots", { type: "MultiPoint", coordinates: line(points(0, 0, 50, 0)).coordinates });
  const roi = mark("roi", box(0, -20, 100, 100), { kind: "roi" });
  const [edit, ...others] = erased(stroke(points(0, 0), 5), [dots, roi]);
  assert.deepEqual([edit.state.geometry.coordinates, others], [[[50, 0]], []]);
  assert.deepEqual(erased(stroke(points(50, 50), 5), [dots, roi]), []);
  assert.deepEqual(erased(stroke(points(100, 50), 5), [dots, roi]), [{ shape: "roi", state: null }]);
});

holds("a rectangle or ellipse is known again at any angle, until it is dented", frame, point, (drawn, to) => {
  const moved = shifted(outlineOf(drawn), drawn.centre, to);
  const known = frameOf(moved);
  assert.equal(known.form, drawn.form);
  near(
    distance(known.centre, to) + distance(known.across, drawn.across) + distance(known.down, drawn.down),
    0,
    1e-6,
  );
  moved.coordinates[0][1][0] += 1;
  assert.equal(frameOf(moved), null);
});

const corner = fc.constantFrom(...GRIPS.filter(([a, b]) => a && b));
holds(
  "a corner follows the pointer while the opposite one stays",
  frame,
  corner,
  point,
  (before, [a, b], to) => {
    const after = resized(before, [a, b], to);
    near(distance(placeIn(after, [a, b]), to), 0, 1e-6);
    near(distance(placeIn(after, [-a, -b]), placeIn(before, [-a, -b])), 0, 1e-6);
  },
);

holds(
  "any handle of an outline leaves closed rings and the other rings alone",
  blob,
  fc.nat(),
  point,
  (area, pick, to) => {
    const handles = handlesOf(area, 1).filter(({ role }) => role !== "grip");
    fc.pre(handles.length > 0);
    const handle = handles[pick % handles.length];
    const rings = partsOf(handle.draggedTo(to));
    const changed = rings.filter((ring, index) => ring !== partsOf(area)[index]);
    assert.equal(changed.length, 1);
    assert.ok(changed[0].some(([x, y]) => x === to.x && y === to.y));
    const without = handle.removed?.();
    for (const ring of [...rings, ...(without ? partsOf(without) : [])]) {
      assert.ok(ring.length >= 4);
      assert.deepEqual(ring[0], ring.at(-1));
    }
  },
);

test("sizes use the scale of each axis, and pixels only when there is none", () => {
  const [across, down] = [line(points(0, 0, 3200, 0)), line(points(0, 0, 0, 3200))];
  assert.equal(formatSize(across, [0.25, 0.5]), "0.80 mm");
  assert.equal(formatSize(down, [0.25, 0.5]), "1.60 mm");
  assert.equal(formatSize(line(points(0, 0, 120, 80)), [0.25, 0.5]), "50.0 µm");
  assert.equal(formatSize(across, null), "3,200 px");
  assert.deepEqual(
    [formatArea(8e6, [0.25, 0.5]), formatArea(800, [0.25, 0.5]), formatArea(800, null)],
    ["1.00 mm²", "100 µm²", "800 px²"],
  );
});

test("a shape's origin outlasts merging, splitting and cutting", () => {
  const from = (origin) => ({ details: { origin } });
  const [{ state: whole }] = merged([
    mark("drawn", box(0, 0, 10, 10)),
    mark("outlined", box(20, 0, 30, 10), from("SAM 2")),
    mark("both", box(40, 0, 50, 10), from("SAM 2; Live learning")),
  ]);
  const origins = (edits) => edits.map(({ state }) => state.details.origin);
  assert.deepEqual(origins(partsApart(whole)), Array(3).fill("SAM 2; Live learning"));
  const halves = cutAlong(points(5, -5, 5, 15), [mark("one", box(0, 0, 10, 10), from("SAM 2"))]);
  assert.deepEqual(origins(halves), ["SAM 2", "SAM 2"]);
});
