import math
import re
from uuid import uuid4

import pytest
import shapely
from playwright.sync_api import expect

from tests.browser.gestures import drag, on_screen, pixels
from tests.live import eventually


def saved(bench):
    expect(bench.page.locator("#save-state")).to_have_text("Saved")
    return bench.api.get(f"/api/slides/{bench.slide['id']}/shapes/").json()["shapes"]


def saved_shapes(bench):
    return [shapely.geometry.shape(shape["geometry"]) for shape in saved(bench)]


def stroke(bench, *places):
    drag(bench.page, *(on_screen(bench.page, bench.slide, *place) for place in places))


def click(bench, *places, holding=None):
    if holding:
        bench.page.keyboard.down(holding)
    for place in places:
        stroke(bench, place)
    if holding:
        bench.page.keyboard.up(holding)


def press(bench, *keys):
    for key in keys:
        bench.page.keyboard.press(key)


def about(*numbers):
    return pytest.approx(numbers, abs=4)


def look(bench, x, y, scale, rotation=0, flipped=0):
    """Shows a view, and returns where a place on the slide then is on the screen."""
    script = """view => new Promise(done => {
        addEventListener("hashchange", () => requestAnimationFrame(done), {once: true});
        location.hash = view;
    })"""
    bench.page.evaluate(script, f"view={x},{y},{scale},{rotation},{flipped}")
    box = bench.page.locator("#stage").bounding_box()

    def place(slide_x, slide_y):
        turned = complex(slide_x - x, slide_y - y) * scale * math.e ** (1j * math.radians(rotation))
        across = -turned.real if flipped else turned.real
        return box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + turned.imag

    return place


def test_brushing_extends_a_mark_and_each_erasure_can_be_undone(bench):
    press(bench, "b")
    stroke(bench, (400, 800), (900, 800))
    stroke(bench, (900, 800), (1400, 800))
    [whole] = saved_shapes(bench)
    assert whole.bounds[2] > 1400

    press(bench, "e")
    stroke(bench, (350, 785), (1450, 785), (1450, 815), (350, 815))
    assert saved_shapes(bench) == []
    press(bench, "Control+z")
    stroke(bench, (900, 600), (900, 1000))
    [cut] = saved_shapes(bench)
    assert len(cut.geoms) == 2
    press(bench, "Control+z", *"[[[[")
    click(bench, (600, 800))
    [holed] = saved_shapes(bench)
    assert len(holed.interiors) == 1
    press(bench, "Control+z")
    assert saved_shapes(bench) == [whole]
    press(bench, "Control+Shift+z")
    assert saved_shapes(bench) == [holed]

    # What is hidden stays hidden after a reload, and out of reach.
    for look_now in ("filled", "as outlines"):
        bench.page.get_by_role("button", name=f"Epidermis: {look_now}").click()
    bench.page.reload()
    expect(bench.page.get_by_role("button", name="Epidermis: hidden")).to_be_visible()
    expect(bench.page.locator("#labels output").nth(2)).to_have_text("1")
    press(bench, "e")
    stroke(bench, (900, 600), (900, 1000))
    press(bench, "v")
    click(bench, (1200, 800))
    expect(bench.page.locator("#selection")).to_be_hidden()
    assert saved_shapes(bench) == [holed]
    expect(bench.page.locator(".toast")).to_have_count(0)


def test_an_old_mark_stays_under_a_later_one_until_it_is_painted_back(bench):
    page = bench.page
    dermis, epidermis = (bench.api.get(f"/api/projects/{bench.id}/labels/").json()[at]["id"] for at in (3, 2))

    def on_top():
        here = [
            s for s in saved(bench) if shapely.contains_xy(shapely.geometry.shape(s["geometry"]), 1100, 600)
        ]
        page.mouse.move(0, 0)
        x, y = map(round, on_screen(page, bench.slide, 1100, 600))
        return here[-1]["label"], tuple(pixels(page)[y, x])

    press(bench, "4", "r")
    stroke(bench, (400, 400), (1300, 800))
    press(bench, "3")
    stroke(bench, (1000, 500), (1200, 700))
    expect(page.locator("#stage")).to_have_attribute("data-sharp", "true")
    corrected = on_top()
    assert corrected[0] == epidermis
    press(bench, "e")
    stroke(bench, (450, 300), (450, 450))
    # The smaller piece is a new shape, and holds the correction.
    press(bench, "x")
    stroke(bench, (950, 300), (950, 900))
    assert len(saved(bench)) == 3
    assert on_top() == corrected
    press(bench, "4", "b")
    stroke(bench, (1250, 600), (1050, 600))
    assert on_top()[0] == dermis

    # The screen follows the order too, and not the labels' ids.
    press(bench, *["Control+z"] * 5, "3", "r")
    stroke(bench, (1000, 500), (1200, 700))
    press(bench, "4")
    stroke(bench, (400, 400), (1300, 800))
    label, colour = on_top()
    assert label == dermis and colour != corrected[1]


def test_shapes_are_selected_reshaped_combined_and_split(bench):
    page = bench.page
    press(bench, "r")
    stroke(bench, (400, 400), (800, 700))
    press(bench, "v")
    click(bench, (600, 500))
    stroke(bench, (800, 700), (1000, 900))
    stroke(bench, (600, 500), (500, 500))
    [box] = saved_shapes(bench)
    assert box.bounds == about(300, 400, 900, 900)
    assert box.area == pytest.approx(box.envelope.area)

    press(bench, "o")
    stroke(bench, (400, 500), (500, 700))
    press(bench, "v")
    click(bench, (450, 600))
    stroke(bench, (500, 600), (600, 600))
    assert saved_shapes(bench)[-1].area == pytest.approx(math.pi * 100**2, rel=0.03)
    click(bench, (800, 800), holding="Shift")
    page.get_by_role("button", name="Subtract").click()
    [holed] = saved_shapes(bench)
    assert holed.interiors[0].bounds == about(400, 500, 600, 700)

    page.get_by_role("button", name="Split", exact=True).click()
    stroke(bench, (750, 300), (750, 1000))
    assert sorted(round(piece.bounds[2], -1) for piece in saved_shapes(bench)) == [750, 900]
    press(bench, "Escape", "g")
    click(bench, (1100, 400), (1500, 400), (1300, 800))
    press(bench, "Enter", "v")
    click(bench, (1300, 500))
    stroke(bench, (1300, 400), (1300, 250))
    click(bench, (1100, 400))
    press(bench, "Delete")
    assert saved_shapes(bench)[-1].bounds == about(1300, 250, 1500, 800)

    stroke(bench, (200, 200), (1600, 1000))
    expect(page.locator("#selection h2")).to_have_text("3 shapes")
    page.get_by_label("Label of the selection").select_option(label="Dermis")
    press(bench, "u")
    [merged] = saved_shapes(bench)
    page.get_by_text("Counts and areas").click()
    expect(page.locator("#label-totals tr")).to_have_text(f"Dermis1{merged.area / 1e6:.4f} mm²")
    press(bench, "Shift+X")
    assert len(saved(bench)) == len(merged.geoms) > 1
    press(bench, "Delete")
    assert saved(bench) == []

    press(bench, "f")
    stroke(bench, (400, 400), (800, 800), (800, 400), (400, 800))
    [bow_tie] = saved_shapes(bench)
    assert bow_tie.is_valid
    assert [lobe.area for lobe in bow_tie.geoms] == pytest.approx([40_000] * 2, rel=0.03)
    press(bench, "a")
    stroke(bench, (1000, 300), (1200, 500))
    page.keyboard.type("Deep <b>nest</b>\n")
    assert [saved(bench)[-1][field] for field in ("kind", "note")] == ["arrow", "Deep <b>nest</b>"]


def test_rulers_and_boxes_are_true_at_any_zoom_turn_and_flip(bench):
    page, scale_url = bench.page, f"/api/slides/{bench.slide['id']}/scale/"
    bench.api.put(scale_url, json={"mpp_x": "0.25", "mpp_y": "0.5"}).raise_for_status()
    page.reload()
    expect(page.locator("#zoom")).not_to_be_empty()
    for view, ends, reading in [
        ((0.25,), [(-700, 700), (2500, 700)], "0.80 mm"),
        ((0.2, 37, 1), [(-700, 700), (2500, 700)], "0.80 mm"),
        ((0.2, 100), [(900, -900), (900, 2300)], "1.60 mm"),
    ]:
        place = look(bench, 900, 700, *view)
        press(bench, "l")
        drag(page, *(place(*end) for end in ends))
        press(bench, "v")
        drag(page, place(900, 700))
        expect(page.locator("#selection-facts")).to_have_text(f"{reading} · by you")
        press(bench, "Delete")

    place = look(bench, 900, 700, 1, 37, 1)
    press(bench, "i")
    (left, top), (right, bottom) = corners = place(800, 650), place(1100, 700)
    drag(page, *corners)
    [roi] = saved_shapes(bench)
    assert roi.exterior.coords[0] + roi.exterior.coords[2] == about(800, 650, 1100, 700)
    assert roi.area == pytest.approx(abs((right - left) * (bottom - top)), rel=0.02)

    press(bench, "v")
    drag(page, ((left + right) / 2, top))
    page.get_by_label("Complete").check()
    assert [each["details"] for each in saved(bench)] == [{"complete": True}]
    press(bench, "Control+z")
    expect(page.get_by_label("Complete")).not_to_be_checked()


def test_the_logged_viewport_is_the_turned_and_flipped_one(bench, server):
    diagnosis = bench.api.get(f"/api/projects/{bench.id}/diagnoses/").json()[0]["id"]
    slide = bench.api.get(f"/api/slides/{bench.slide['id']}/").json()
    case = f"/api/cases/{slide['case']}/"
    bench.api.patch(case, json={"diagnosis": diagnosis}).raise_for_status()
    bench.api.post(f"{case}teach/").raise_for_status()
    page = bench.page
    page.goto(f"{server.url}/projects/{bench.id}/practice/")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#recording")).to_be_visible()
    page.get_by_role("button", name="Rotation, brightness").click()
    page.locator("[name=rotation]").fill("37")
    page.get_by_role("button", name="Flip").click()

    def logs_the_turn(request):
        return "/events/" in request.url and abs(request.post_data_json["events"][-1][5]) == 37

    with page.expect_request(logs_the_turn) as sent:
        pass
    _, x, y, *_, flipped, _, _, _ = sent.value.post_data_json["events"][-1]
    assert ((x, y), flipped) == (about(bench.slide["width"] / 2, bench.slide["height"] / 2), 1)


def test_a_draft_survives_navigation_and_a_colleague_and_escape_frees_the_tool(bench, server):
    page = bench.page
    colleague = server.client(server.add_user(f"other-{bench.name}", bench.name, "expert")["token"])
    epidermis = bench.api.get(f"/api/projects/{bench.id}/labels/").json()[2]["id"]

    def colleague_saves(shape, base, *box):
        state = {"label": epidermis, "geometry": shapely.box(*box).__geo_interface__} if box else None
        operation = {"id": str(uuid4()), "changes": [{"shape": shape, "base": base, "state": state}]}
        colleague.post(f"/api/slides/{bench.slide['id']}/operations/", json=operation).raise_for_status()
        return operation["id"]

    count = page.locator("#labels output").nth(2)
    press(bench, "g")
    click(bench, (400, 400), (800, 400), (900, 600), (800, 800))
    press(bench, "Backspace")
    revision = colleague_saves(theirs := str(uuid4()), None, 1200, 400, 1400, 600)
    expect(count).to_have_text("1")
    colleague_saves(theirs, revision)
    expect(count).to_have_text("")
    before = page.url
    page.keyboard.down(" ")
    drag(page, (600, 400), (500, 450))
    page.keyboard.up(" ")
    eventually(lambda: page.evaluate("location.href") != before)
    press(bench, "m", "g")
    place = look(bench, 500, 700, 1.5)
    page.mouse.dblclick(*place(400, 800))
    [polygon] = saved_shapes(bench)
    assert polygon.hausdorff_distance(shapely.Polygon([(400, 400), (800, 400), (900, 600), (400, 800)])) < 4

    place = look(bench, 1200, 700, 1)
    for corner in [(1000, 500), (1100, 500), (1100, 600)]:
        drag(page, place(*corner))
    press(bench, "Escape", "Enter", "b")
    page.mouse.down()
    press(bench, "Escape")
    page.mouse.up()
    assert len(saved(bench)) == 1

    # A stroke leaves the colleague's mark alone, and a drag that meets their edit keeps both.
    revision = colleague_saves(theirs := str(uuid4()), None, 1200, 400, 1400, 600)
    expect(count).to_have_text("2")
    drag(page, place(1390, 590), place(1500, 700))
    assert len(saved(bench)) == 3
    press(bench, "v")
    drag(page, place(1250, 450))
    page.mouse.down()
    page.mouse.move(*place(1250, 550))
    colleague_saves(theirs, revision, 1200, 400, 1300, 500)
    expect(page.locator("#selection-facts")).to_have_text(f"0.010 mm² · by other-{bench.name}")
    page.mouse.up()
    boxes = [shape.bounds for shape in saved_shapes(bench)[1:3]]
    assert sorted(boxes, key=sum) == [about(1200, 400, 1300, 500), about(1200, 500, 1400, 700)]


def test_a_pen_draws_through_a_palm_and_fingers_then_only_navigate(bench):
    page = bench.page
    place, device = look(bench, 900, 700, 1), page.context.new_cdp_session(page)

    def pen(kind, *spot):
        x, y = place(*spot)
        event = {"type": f"mouse{kind}", "x": x, "y": y, "pointerType": "pen", "clickCount": 1}
        device.send(
            "Input.dispatchMouseEvent", {**event, "button": "left", "buttons": int(kind != "Released")}
        )

    def fingers(kind, *xs):
        points = [{"x": x, "y": 600, "id": index} for index, x in enumerate(xs)]
        device.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    def swipe(ending):
        fingers("Start", 300)
        for x in (340, 380, 420):
            fingers("Move", x)
        fingers(ending)

    press(bench, "b")
    swipe("Cancel")
    swipe("End")
    assert len(saved(bench)) == 1

    pen("Pressed", 700, 500)
    pen("Moved", 800, 500)
    fingers("Start", 500, 600)
    for spread in (40, 80, 120):
        fingers("Move", 500 - spread, 600 + spread)
    fingers("Cancel")
    pen("Moved", 1000, 500)
    pen("Released", 1000, 500)
    assert saved_shapes(bench)[-1].bounds == about(688, 488, 1012, 512)

    swipe("End")
    expect(page).to_have_url(re.compile(r"view=[78]\d\d\.\d,700\.0,1\.0"))
    assert len(saved(bench)) == 2


def test_labels_are_edited_on_their_page_and_get_number_keys(bench):
    page = bench.page
    page.get_by_role("link", name="Edit the labels").click()
    page.get_by_label("Name of a new label").fill("<i>Scar</i>")
    page.get_by_role("button", name="Add the label").click()
    row = page.get_by_role("row", name="<i>Scar</i>", exact=True)
    row.get_by_role("button", name="Move up").click()
    expect(row.locator("kbd")).to_have_text("0")
    page.get_by_role("button", name="Back to the slide").click()
    expect(page.locator("#zoom")).not_to_be_empty()
    press(bench, "0")
    stroke(bench, (400, 800), (900, 800))
    assert len(saved(bench)) == 1
    page.get_by_role("link", name="Edit the labels").click()
    row.get_by_role("button", name="Remove").click()
    expect(page.locator(".toast.problem")).to_contain_text("“<i>Scar</i>” cannot be removed")
