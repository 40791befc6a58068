"""Cells and many shapes, as the still layer paints them."""

import math
import uuid

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.gestures import drag, pixels
from tests.live import eventually

GREEN = (0, 255, 0)


def centre_of(picture, colour):
    rows, columns = np.nonzero(np.abs(picture - colour).sum(axis=2) < 60)
    return (columns.mean() + 0.5, rows.mean() + 0.5) if len(rows) else None


def square(x, y, side):
    corners = [[x, y], [x + side, y], [x + side, y + side], [x, y + side], [x, y]]
    return {"type": "Polygon", "coordinates": [corners]}


def send(bench, changes):
    body = {"id": str(uuid.uuid4()), "changes": changes}
    return bench.api.post(f"/api/slides/{bench.slide['id']}/operations/", json=body).raise_for_status().json()


def stage_pixels(page, ratio=1):
    expect(page.locator("#stage")).to_have_attribute("data-painted", "true")
    box = {name: round(value * ratio) for name, value in page.locator("#stage").bounding_box().items()}
    return pixels(page)[box["y"] : box["y"] + box["height"], box["x"] : box["x"] + box["width"]]


@pytest.mark.parametrize("ratio", [1, 2])
def test_cells_stay_on_their_place_when_the_slide_is_turned_flipped_and_dragged(bench, new_page, ratio):
    session = bench.page.context.storage_state()
    size = {"width": 1000, "height": 600}
    page = new_page(bench.page.url, storage_state=session, device_scale_factor=ratio, viewport=size)
    expect(page.locator("#stage")).to_have_attribute("data-shapes", "0")
    expect(page.locator("#cells")).to_be_hidden()
    assert page.locator("#stage .layer:visible").count() == 0

    body = {"name": "Found", "cells": [{"x": 330, "y": 220, "kind": "Mitosis", "radius": 6}]}
    url = f"/api/slides/{bench.slide['id']}/cell-sets/"
    bench.api.post(url, json={**body, "colours": {"Mitosis": "#00ff00"}}).raise_for_status()
    expect(page.locator("#cells")).to_contain_text("Predicted")
    expect(page.locator("#cells li")).to_have_text("Mitosis1")
    assert centre_of(stage_pixels(page, ratio), GREEN) is None

    page.keyboard.press("n")
    page.evaluate("location.hash = 'view=300,200,3,37,1'")
    box, turn = page.locator("#stage").bounding_box(), math.radians(37)
    x = box["width"] / 2 - 3 * (30 * math.cos(turn) - 20 * math.sin(turn))
    y = box["height"] / 2 + 3 * (30 * math.sin(turn) + 20 * math.cos(turn))

    def is_at(x, y):
        return centre_of(stage_pixels(page, ratio), GREEN) == pytest.approx((x * ratio, y * ratio), abs=1.5)

    eventually(lambda: is_at(x, y))
    drag(page, (300, 300), (370, 180))
    eventually(lambda: is_at(x + 70, y - 120))
    # An animated zoom about the cell ends with it in the same place, and painted afresh.
    page.mouse.move(box["x"] + x + 70, box["y"] + y - 120)
    zoom = page.locator("#zoom").inner_text()
    page.mouse.wheel(0, 100)
    expect(page.locator("#zoom")).not_to_have_text(zoom)
    eventually(lambda: is_at(x + 70, y - 120))

    page.evaluate("() => { CanvasRenderingContext2D.prototype.fillText = (text) => (window.said = text); }")
    page.keyboard.press("Shift+S")
    assert "Synthetic slide · Predicted cells" in page.evaluate("said")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete these cells").click()
    expect(page.locator("#cells")).to_be_hidden()
    assert centre_of(stage_pixels(page, ratio), GREEN) is None


def test_one_shape_among_thousands_comes_and_goes_and_snapshots_show_them(bench):
    page, stage = bench.page, bench.page.locator("#stage")
    labels = bench.api.get(f"/api/projects/{bench.id}/labels/").json()
    [label] = [label for label in labels if label["code"] == "EP"]
    colour = tuple(bytes.fromhex(label["colour"][1:]))
    expect(stage).to_have_attribute("data-sharp", "true")
    bare = stage_pixels(page)

    def new(geometry):
        return {"shape": str(uuid.uuid4()), "state": {"label": label["id"], "geometry": geometry}}

    def changed(picture, other):
        return int((np.abs(picture - other).sum(axis=2) > 30).sum())

    send(bench, [new(square(20 + 6 * across, 20 + 6 * down, 1)) for across, down in np.ndindex(50, 40)])
    expect(stage).to_have_attribute("data-shapes", "2000")
    crowded = stage_pixels(page)
    assert changed(crowded, bare) > 2000

    one = new(square(350, 100, 200))
    made = send(bench, [one])
    expect(stage).to_have_attribute("data-shapes", "2001")
    assert changed(stage_pixels(page), crowded) > 2000
    with page.expect_download() as download:
        page.keyboard.press("Shift+S")
    snapshot = np.asarray(Image.open(download.value.path()).convert("RGB")).astype(int)
    assert centre_of(bare, colour) is None
    assert centre_of(snapshot, colour) == pytest.approx(centre_of(stage_pixels(page), colour), abs=5)

    send(bench, [{"shape": one["shape"], "base": made["id"], "state": None}])
    expect(stage).to_have_attribute("data-shapes", "2000")
    assert changed(stage_pixels(page), crowded) == 0
    page.get_by_role("button", name="Hide all shapes").click()
    assert changed(stage_pixels(page), bare) == 0
