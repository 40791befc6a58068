"""The viewer's geometry, judged by where a landmark appears on the screen."""

import re

import numpy as np
import pytest
import shapely
from PIL import Image
from playwright.sync_api import expect

from tests.browser.gestures import drag, pixels
from tests.live import eventually
from tests.slides.slide_files import corrupt_tile, picture, write_tiled

LANDMARK = (1500, 400)


def landmark_image(path, shrink=1):
    image = np.full((1200 // shrink, 2000 // shrink, 3), (225, 170, 200), np.uint8)
    x, y, half = LANDMARK[0] // shrink, LANDMARK[1] // shrink, 24 // shrink
    image[y - half : y + half, x - half : x + half] = (0, 0, 255)
    Image.fromarray(image).save(path)
    return path


def landmarks(shot):
    """The centres of blue squares below the navigator, from left to right."""
    rows, columns = np.nonzero((shot[..., 2] > 200) & (shot[..., 0] < 60) & (shot[..., 1] < 60))
    groups = np.split(np.argsort(columns), np.nonzero(np.diff(np.sort(columns)) > 20)[0] + 1)
    return [(columns[group].mean() + 0.5, rows[group].mean() + 0.5) for group in groups if len(group) > 80]


def settled(page, count=1):
    def twice_the_same():
        before = landmarks(pixels(page))
        page.wait_for_timeout(200)
        return len(before) == count and before == landmarks(pixels(page)) and before

    return eventually(twice_the_same)


@pytest.fixture
def viewing(server, lab, tmp_path):
    """Two scans of one landmark, the second at half the resolution. The first is open."""
    lab.slides = [
        server.command(
            "import_slides", landmark_image(tmp_path / name, shrink), "--project", lab.name, "--mpp", shrink
        )[0]
        for name, shrink in [("a.png", 1), ("b.png", 2)]
    ]
    lab.url = f"{server.url}/slides/{lab.slides[0]['id']}/"
    lab.page.goto(lab.url)
    return lab


def test_a_mark_made_on_a_turned_and_flipped_slide_lands_on_its_landmark(viewing):
    page = viewing.page
    [upright] = settled(page)
    page.get_by_role("button", name="Rotation, brightness").click()
    page.locator("[name=rotation]").fill("37")
    page.get_by_role("button", name="Flip").click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Rotation, brightness").click()
    [turned] = settled(page)
    assert turned != pytest.approx(upright, abs=50)
    page.keyboard.press("9")
    drag(page, turned)
    expect(page.locator("#labels output").nth(8)).to_have_text("1")
    expect(page.locator("#save-state")).to_have_text("Saved")
    [mark] = viewing.api.get(f"/api/slides/{viewing.slides[0]['id']}/shapes/").json()["shapes"]
    assert shapely.geometry.shape(mark["geometry"]).coords[0] == pytest.approx(LANDMARK, abs=4)


def test_dragging_and_arrow_keys_move_a_turned_and_flipped_slide_with_the_hand(viewing):
    page = viewing.page
    page.goto(f"{viewing.url}#view=1500,400,0.6,37,1")
    [(x, y)] = settled(page)
    drag(page, (x, y), (x + 100, y + 60), steps=10)
    assert settled(page) == [pytest.approx((x + 100, y + 60), abs=3)]
    page.keyboard.press("ArrowRight")
    width = page.locator("#stage").bounding_box()["width"]
    assert settled(page) == [pytest.approx((x + 100 - width / 4, y + 60), abs=3)]


def test_the_address_opens_the_exact_view(viewing):
    page = viewing.page
    settled(page)
    for key in [".", "Shift+F", "ArrowLeft"]:
        page.keyboard.press(key)
    here = settled(page)
    expect(page).to_have_url(re.compile(",15,1$"))
    page.wait_for_timeout(400)
    other = page.context.new_page()
    other.goto(page.url)
    assert settled(other) == [pytest.approx(here[0], abs=1)]


def test_a_snapshot_shows_the_view_with_a_true_scale_bar(viewing):
    page = viewing.page
    page.goto(f"{viewing.url}#view=1500,400,1,0,0")
    settled(page)
    expect(page.locator("#zoom")).to_contain_text("10")
    expect(page.locator(".scale-bar")).to_have_text("100 µm")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save a snapshot").click()
    shot = np.asarray(Image.open(download.value.path()).convert("RGB")).astype(int)
    height, width = shot.shape[:2]
    assert landmarks(shot) == [pytest.approx((width / 2, height / 2), abs=1.5)]
    assert (shot[height - 18, :300].sum(axis=1) < 100).sum() == pytest.approx(100, abs=1)


def test_brightness_changes_the_screen_until_it_is_reset(viewing):
    page = viewing.page
    settled(page)
    before = pixels(page)[450, 400]
    page.get_by_role("button", name="Rotation, brightness").click()
    page.locator("[name=brightness]").fill("50")
    assert pixels(page)[450, 400] == pytest.approx(before / 2, abs=2)
    page.get_by_role("button", name="Reset the display").click()
    assert (pixels(page)[450, 400] == before).all()


def test_page_down_and_up_step_through_the_slides(viewing):
    for key, name in [("PageDown", "b.png"), ("PageUp", "a.png")]:
        expect(viewing.page.locator("#zoom")).not_to_be_empty()
        viewing.page.keyboard.press(key)
        expect(viewing.page.get_by_role("heading", level=1)).to_have_text(name)


def test_slides_of_different_resolution_move_together_and_keep_their_alignment(viewing):
    page = viewing.page
    page.get_by_role("link", name="Compare with another slide").click()
    page.get_by_role("link", name="b.png").click()
    pane = page.locator("#other-stage").bounding_box()["x"]

    def offset():
        left, right = settled(page, 2)
        return right[0] - pane - left[0], right[1] - left[1]

    assert offset() == pytest.approx((0, 0), abs=3)
    drag(page, (1000, 500), (900, 560), steps=10)
    page.keyboard.press(".")
    assert offset() == pytest.approx((0, 0), abs=3)
    page.get_by_label("Move together").uncheck()
    drag(page, (1000, 500), (1000, 540), steps=10)
    page.get_by_label("Move together").check()
    drag(page, (300, 500), (250, 500), steps=10)
    assert offset() == pytest.approx((0, 40), abs=3)


def test_two_fingers_zoom_and_leave_no_stroke(viewing):
    page = viewing.page
    settled(page)
    page.keyboard.press("b")
    before = page.locator("#zoom").inner_text()
    touch = page.context.new_cdp_session(page)

    def fingers(kind, *xs):
        points = [{"x": x, "y": 450, "id": index} for index, x in enumerate(xs)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    fingers("touchStart", 500)
    fingers("touchMove", 490)
    fingers("touchStart", 490, 600)
    for spread in range(20, 200, 20):
        fingers("touchMove", 490 - spread, 600 + spread)
    fingers("touchEnd")
    expect(page.locator("#zoom")).not_to_have_text(before)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_slow_link_gets_smaller_tiles_unless_full_quality_is_asked_for(bench):
    page, layers = bench.page, []
    link = page.context.new_cdp_session(page)
    link.send("Network.enable")
    link.send("Network.setCacheDisabled", {"cacheDisabled": True})
    slow = {"offline": False, "latency": 0, "downloadThroughput": 5e5, "uploadThroughput": 5e5}
    link.send("Network.emulateNetworkConditions", slow)
    page.reload()
    expect(page.get_by_text("Slow link", exact=True)).to_be_visible()
    page.on("request", lambda request: layers.extend(re.findall(r"/(\w+)_files/", request.url)))
    page.reload()
    expect(page.locator("#stage")).to_have_attribute("data-sharp", "true")
    assert "compact" in layers
    page.get_by_role("button", name="Rotation, brightness").click()
    with page.expect_request(re.compile("image_files")):
        page.get_by_label("Full quality").click()


def test_a_damaged_tile_and_a_file_that_has_gone_are_explained(server, lab, tmp_path):
    path = write_tiled(tmp_path / "a.tif", picture(1920, 1440), (1, 2))
    [slide] = server.command("import_slides", path, "--project", lab.name)
    corrupt_tile(path, 2 * 8 + 3)
    lab.page.goto(f"{server.url}/slides/{slide['id']}/")
    lab.page.get_by_role("button", name=re.compile("^20.$")).click()
    expect(lab.page.locator(".toast")).to_contain_text("This part of the slide is damaged")
    path.unlink()
    eventually(lambda: lab.api.get(slide["dzi_url"]).status_code == 410)
    lab.page.context.new_cdp_session(lab.page).send("Network.clearBrowserCache")
    lab.page.reload()
    expect(lab.page.get_by_text("The slide's file has gone")).to_be_visible()


def test_the_zoom_buttons_do_not_cover_the_scale_bar_on_a_tablet(bench):
    bench.page.set_viewport_size({"width": 820, "height": 1180})
    bar, buttons = (bench.page.locator(f".stage-corner.{side}").bounding_box() for side in ("left", "right"))
    assert bar["y"] + bar["height"] <= buttons["y"]
