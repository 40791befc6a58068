import shapely
from playwright.sync_api import expect

from tests.browser.gestures import drag
from tests.live import eventually

# The first use downloads the model.
SLOW_MS = 300_000
NEST_SCALE = 1


def test_a_nest_is_outlined_on_a_turned_slide_and_a_predicted_region_is_accepted(server, bench, synthetic):
    page, slide = bench.page, bench.slide
    hint, facts = page.locator("#tool-hint"), page.locator("#selection-facts")
    nest = max(synthetic.truth.regions["DMN"].geoms, key=lambda each: each.area**1.2 / each.length**2)
    store = f"from tests.inference.stored_predictions import *; store_prediction('{slide['id']}')"
    assert server.run("shell", "-c", store).returncode == 0

    def shapes(count):
        def stored():
            found = bench.api.get(f"/api/slides/{slide['id']}/shapes/").json()["shapes"]
            return len(found) == count and found

        return eventually(stored)

    def show(x, y, scale, rotation, flipped):
        page.goto("about:blank")
        page.goto(f"{server.url}/slides/{slide['id']}/#view={x},{y},{scale},{rotation},{flipped}")
        page.wait_for_selector("[data-sharp=true]")
        box = page.locator("#stage").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(x, y):
        with page.expect_response("**/outline/", timeout=SLOW_MS) as answer:
            page.mouse.click(x, y)
        expect(hint).to_contain_text("outside the outline")
        return answer.value.request.post_data_json, shapely.geometry.shape(answer.value.json()["geometry"])

    x, y = show(nest.centroid.x, nest.centroid.y, NEST_SCALE, 30, 1)
    page.keyboard.press("s")
    expect(hint).to_contain_text("Click a nest", timeout=SLOW_MS)
    click(x, y)
    page.keyboard.press("Escape")
    expect(hint).to_contain_text("Click a nest")

    # The nest as the screen shows it: turned, then mirrored.
    centred = shapely.affinity.translate(nest, -nest.centroid.x, -nest.centroid.y)
    turned = shapely.affinity.rotate(centred, 30, (0, 0))
    left, top, right, bottom = shapely.affinity.scale(turned, -NEST_SCALE, NEST_SCALE, origin=(0, 0)).bounds
    drag(page, (x + left, y + top), (x + right, y + bottom))
    expect(hint).to_contain_text("outside the outline", timeout=SLOW_MS)
    assert [each["inside"] for each in click(x, y)[0]["clicks"]] == [False]
    page.keyboard.press("Backspace")
    page.keyboard.press("5")
    page.keyboard.press("Enter")
    [kept] = shapes(1)
    area = shapely.geometry.shape(kept["geometry"])
    assert area.intersection(nest).area / area.union(nest).area > 0.6
    labels = bench.api.get(f"/api/projects/{bench.id}/labels/").json()
    assert (kept["label"], kept["details"]) == (labels[4]["id"], {"origin": "SAM 2"})

    with page.expect_response("**/prediction-*_files/**"):
        x, y = show(130, 130, 1, 0, 0)
    page.keyboard.press("y")
    page.mouse.click(x, y)
    expect(facts).to_contain_text("from Segmentation, version 1")
    page.mouse.click(x + 20, y)
    expect(page.locator(".toast")).to_contain_text("accepted already")
    before = shapes(2)[1]
    page.keyboard.press("b")
    page.locator("#labels .choice", has_text="Epidermis").first.click()
    drag(page, (x, y), (x - 80, y))
    after = eventually(lambda: (now := shapes(2)[1])["revision"] != before["revision"] and now)
    assert after["details"] == before["details"]
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+z")
    assert shapes(1)[0]["id"] == kept["id"]
