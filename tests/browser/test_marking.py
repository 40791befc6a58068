import pytest
import shapely
from playwright.sync_api import expect

from tests.browser.gestures import drag, on_screen
from tests.live import eventually


def saved_shapes(bench):
    expect(bench.page.locator("#save-state")).to_have_text("Saved")
    shapes = bench.api.get(f"/api/slides/{bench.slide['id']}/shapes/").json()["shapes"]
    return [shapely.geometry.shape(shape["geometry"]) for shape in shapes]


def stroke(bench, *places):
    drag(bench.page, *(on_screen(bench.page, bench.slide, *place) for place in places))


def test_a_box_lands_where_it_was_drawn(bench):
    bench.page.keyboard.press("i")
    stroke(bench, (400, 500), (1200, 900))
    [box] = saved_shapes(bench)
    assert box.bounds == pytest.approx((400, 500, 1200, 900), abs=3)


def test_the_eraser_cuts_a_stroke_and_undo_and_redo_retrace_it(bench):
    page = bench.page
    page.keyboard.press("b")
    stroke(bench, (400, 800), (1400, 800))
    [whole] = saved_shapes(bench)
    page.keyboard.press("e")
    stroke(bench, (900, 600), (900, 1000))
    [cut] = saved_shapes(bench)
    assert len(cut.geoms) == 2
    page.keyboard.press("Control+z")
    assert saved_shapes(bench) == [whole]
    page.keyboard.press("Control+z")
    assert saved_shapes(bench) == []
    page.keyboard.press("Control+Shift+z")
    page.keyboard.press("Control+Shift+z")
    assert saved_shapes(bench) == [cut]
    expect(page.locator(".toast")).to_have_count(0)


def test_strokes_made_offline_survive_a_reload_and_arrive_once(bench):
    page = bench.page
    page.route("**/operations/", lambda route: route.abort())
    page.keyboard.press("b")
    for y in (400, 700, 1000):
        stroke(bench, (400, y), (900, y))
    expect(page.locator("#save-state")).to_contain_text("3 unsaved")
    page.reload()
    expect(page.locator("#save-state")).to_contain_text("3 unsaved")
    page.unroute("**/operations/")
    assert len(saved_shapes(bench)) == 3


def test_a_stroke_appears_in_another_tab(bench):
    other = bench.page.context.new_page()
    other.goto(bench.page.url)
    bench.page.keyboard.press("3")
    stroke(bench, (400, 800), (900, 800))
    eventually(lambda: other.locator("#labels output").all_inner_texts()[2] == "1")
