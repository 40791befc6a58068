from itertools import combinations

import pytest
from playwright.sync_api import expect
from shapely import box

from tests.browser.gestures import drag, on_screen
from tests.live import eventually

# Keeps what is written on the slide, which no locator can read.
WATCH_CAPTIONS = """() => {
  const write = CanvasRenderingContext2D.prototype.fillText;
  window.captions = [];
  CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
    captions.push(text);
    write.call(this, text, ...rest);
    const [half, [x, y]] = [this.measureText(text).width / 2, rest];
    this.written?.push({ text, box: [x - half, y - 8, x + half, y + 8] });
  };
  const reset = CanvasRenderingContext2D.prototype.reset;
  CanvasRenderingContext2D.prototype.reset = function () {
    this.written = [];
    reset.call(this);
  };
}"""
NOW_WRITTEN = """() => [...document.querySelectorAll("canvas.layer")].flatMap(
  (canvas) => canvas.getContext("2d").written ?? []
)"""


def test_a_melanoma_is_measured_corrected_recalibrated_and_reported(bench):
    page, slide = bench.page, bench.slide
    panel, result = page.locator("#measurements"), page.locator("#breslow-result")
    url = panel.get_attribute("data-url")
    page.evaluate(WATCH_CAPTIONS)

    def at(*places):
        return [on_screen(page, slide, *place) for place in places]

    def reading_matches_the_server():
        exact_mm = bench.api.get(url).json()["breslow"]["exact_mm"]
        page.wait_for_function(
            "text => captions.some((one) => one.endsWith(text))", arg=f"{exact_mm:.6f}"[:-4] + " mm"
        )
        return exact_mm

    page.keyboard.press("k")
    drag(page, *at((300, 300), (1100, 900)))
    page.mouse.click(*at((200, 300))[0])
    expect(page.locator(".toast")).to_contain_text("does not reach over that cell")
    page.mouse.click(*at((340, 1080))[0])
    expect(result).to_contain_text("0.6 mm")
    expect(page.locator("#t-category")).to_have_text("T1")
    assert reading_matches_the_server() == pytest.approx(0.6, abs=0.01)
    panel.get_by_label("Ulceration").select_option("absent")
    expect(page.locator("#t-category")).to_have_text("T1a")
    drag(page, *at((340, 1080), (220, 1240)))
    expect(page.locator("#t-category")).to_have_text("T1b")
    result.get_by_label("Cut at its base").check()
    expect(page.locator("#t-category")).to_have_text("at least T1b")

    page.keyboard.press("j")
    drag(page, *at((1200, 400), (1500, 400)))
    panel.get_by_label("Which margin").select_option(label="Deep, in situ")
    panel.get_by_label("Involved").check()
    page.mouse.click(*at((1300, 1100))[0])
    expect(page.locator("#margin-results strong")).to_have_text(["0.3 mm", "involved"])

    page.keyboard.press("Shift+K")
    for place in at((400, 800), (450, 900)):
        page.mouse.click(*place)
    expect(page.locator("#mitoses-result strong")).to_have_text("2 per mm²")
    page.keyboard.press("j")
    page.mouse.click(*at((1320, 1100))[0])
    written = eventually(lambda: len(now := page.evaluate(NOW_WRITTEN)) == 5 and now)
    assert sum(one["text"].startswith("at least") for one in written) == 1
    assert not any(box(*a["box"]).intersects(box(*b["box"])) for a, b in combinations(written, 2))
    zoom = page.locator("#zoom").inner_text()
    page.get_by_label("Go there: Dermal mitoses").click()
    expect(page.locator("#zoom")).not_to_have_text(zoom)

    bench.api.put(f"/api/slides/{slide['id']}/scale/", json={"mpp_x": 2, "mpp_y": 1}).raise_for_status()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#margin-results strong").first).to_have_text("0.6 mm")
    assert reading_matches_the_server() == pytest.approx(0.936, abs=0.015)

    page.get_by_role("button", name="Case report").click()
    expect(page.get_by_role("row", name="Breslow thickness")).to_contain_text("at least 0.9 mm")
    expect(page.locator("figure svg")).to_have_count(5)
    page.emulate_media(media="print")
    expect(page.locator("#print")).to_be_hidden()
    expect(page.get_by_text("For research and teaching, not a medical device")).to_be_visible()
