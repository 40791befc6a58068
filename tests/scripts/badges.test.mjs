import assert from "node:assert/strict";
import { test } from "node:test";
import { badgesOf, textOf } from "../../static/src/tutor/badges";

const texts = (...places) => badgesOf(places.map((x) => ({ x, y: 0, seconds: 1 }))).map(textOf);

test("views at one place share a dot that shows all their numbers", () => {
  assert.deepEqual(texts(0, 3, 0, 200, 5), ["4", "1–3, 5"]);
});

test("a dot that has grown takes in one that it now covers", () => {
  assert.deepEqual(texts(0, 22), ["1", "2"]);
  assert.deepEqual(texts(0, 22, 0), ["1–3"]);
});
