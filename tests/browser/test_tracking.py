import json
import re
from uuid import uuid4

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from tests.live import eventually

SMALL = {"width": 1000, "height": 600}
TIMES = "\N{MULTIPLICATION SIGN}"
SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
FRAMES = """
  window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 1000 / %d);
  window.cancelAnimationFrame = (frame) => clearTimeout(frame);
"""


def stop_the_clock(page, year):
    """From here on, the page's time passes only when the test says so."""
    page.clock.install(time=f"{year}-01-01")
    page.clock.pause_at(f"{year}-01-02")


def open_recording(page, url):
    page.goto(url)
    eventually(lambda: page.clock.run_for(1) or page.locator("#recording").is_visible())


def replayed_views(page, server, track):
    found = re.search(
        r'id="replay" type="application/json">(.*?)</script>',
        page.request.get(f"{server.url}/tracks/{track}/replay/").text(),
    )
    return json.loads(found[1])["views"] if found else []


@pytest.fixture
def taught(server, lab, synthetic):
    """`lab`, with a `slide` that is open to trainees and has an ROI of 60 pixels at its centre."""
    [lab.slide] = server.command("import_slides", synthetic.path, "--project", lab.name)
    x, y, url = lab.slide["width"] / 2, lab.slide["height"] / 2, f"/api/slides/{lab.slide['id']}/"
    state = {"kind": "roi", "geometry": shapely.box(x - 30, y - 30, x + 30, y + 30).__geo_interface__}
    changes = [{"shape": str(uuid4()), "state": state}]
    lab.api.post(f"{url}operations/", json={"id": str(uuid4()), "changes": changes}).raise_for_status()
    lab.diagnosis = lab.api.get(f"/api/projects/{lab.id}/diagnoses/").json()[0]["id"]
    case = f"/api/cases/{lab.api.get(url).json()['case']}/"
    lab.case = lab.api.patch(case, json={"diagnosis": lab.diagnosis}).json()["name"]
    lab.exercise = lab.api.post(f"{case}teach/").json()["id"]
    return lab


def test_known_moves_give_the_expected_measures_at_two_frame_rates(taught, server, new_page):
    # A teacher's own attempt is a preview, which has no replay.
    trainee = server.add_user(f"trainee-{taught.name}", taught.name, "trainee")
    api, signed_in = server.client(trainee["token"]), new_page(trainee["sign_in_url"]).context.storage_state()
    found = []
    for frames, year in [(16, 1999), (3, 2099)]:
        page = new_page("about:blank", storage_state=signed_in, viewport=SMALL)
        stop_the_clock(page, year)
        page.add_init_script(FRAMES % frames)
        attempt = api.post(f"/api/exercises/{taught.exercise}/attempts/").json()
        open_recording(page, f"{server.url}/attempts/{attempt['id']}/")
        page.clock.run_for(2000)
        for move, seconds in [(10, 1), (20, 3), ("Shift+ArrowRight", 1.5), ("+", 2.5), (4, 2)]:
            if isinstance(move, int):
                page.locator("#objectives").get_by_text(f"{move}{TIMES}", exact=True).dispatch_event("click")
            else:
                page.keyboard.press(move)
            page.clock.run_for(int(1000 * seconds))
        page.evaluate(SET_HIDDEN, True)
        page.clock.fast_forward(30_000)
        page.evaluate(SET_HIDDEN, False)
        page.locator("[name=diagnosis]").select_option(taught.diagnosis)
        page.get_by_label("Unsure").dispatch_event("click")
        page.locator("#answer").evaluate("form => form.requestSubmit()")
        expect(page.locator("#reference")).to_be_attached()
        found.append(replayed_views(taught.page, server, attempt["track"]))
        page.close()

    views = found[0]
    assert found[1] == [pytest.approx(view, abs=0.01) for view in views]
    assert [view["seconds"] for view in views] == pytest.approx([2, 1, 3, 1.5, 2.5, 2], abs=0.01)
    zooms = [views[0]["zoom"], 10, 20, 20, 40, 4]
    assert [view["zoom"] for view in views] == pytest.approx(zooms, rel=1e-3)
    assert zooms[0] < 4.9

    page = taught.page
    page.set_viewport_size(SMALL)
    page.goto(f"{server.url}/tracks/{attempt['track']}/replay/")
    shown = page.locator(".viewing-measures td:last-child").all_inner_texts()
    measures = [float(text.rstrip(f" s%{TIMES}")) for text in shown]
    expected = [12, 6, np.mean(zooms), 40, np.var(zooms), 67, 33, 33, 17]
    assert measures == pytest.approx(expected, abs=0.06)
    page.get_by_label("Time").evaluate("time => { time.value = 8; time.dispatchEvent(new Event('input')) }")
    expect(page.locator(".replay output")).to_have_text(f"0:08 / 0:12 · 40{TIMES}")
    # The slider takes some height, and the reader's whole window must still fit.
    expect(page.locator("#zoom")).to_have_text(re.compile(r"3\d"))

    page.get_by_role("link", name="Back").click()
    # Where the views at 10x and 20x overlap. The one at 4x is an overview.
    expect(page.get_by_role("img", name="Legend")).to_contain_text("5.5 s")

    # Only an expert's viewing suggests a region.
    heatmap = page.url
    page.goto(f"{server.url}/projects/{taught.id}/viewing/")
    with page.expect_navigation():
        page.get_by_label("Record ordinary viewing").click()
    events = [[time, 800, 700, 400, 300, 0, 0, 800, 1, 1] for time in (0, 4000)]
    batch = {"id": str(uuid4()), "slide": taught.slide["id"], "visit": 1, "events": events}
    taught.api.post(f"/api/slides/{taught.slide['id']}/events/", json=batch).raise_for_status()
    page.goto(heatmap)
    expect(page.locator("#zoom")).not_to_be_empty()
    page.get_by_role("button", name="Accept").first.click()
    expect(page.get_by_text("Is an ROI")).to_be_visible()
    shapes = taught.api.get(f"/api/slides/{taught.slide['id']}/shapes/").json()["shapes"]
    assert [shape["kind"] for shape in shapes] == ["roi", "roi"]


def test_ordinary_viewing_survives_a_lost_connection_a_reload_and_a_closed_tab(taught, server):
    page, slide = taught.page, taught.slide
    page.set_viewport_size(SMALL)
    page.goto(f"{server.url}/projects/{taught.id}/viewing/")
    with page.expect_navigation():
        page.get_by_label("Record ordinary viewing").click()
    stop_the_clock(page, 2001)
    url, context = f"{server.url}/slides/{slide['id']}/", page.context

    def loses_the_reply(route):
        route.fetch()
        route.abort()

    # The server gets this visit, and is sent it again.
    context.route("**/events/", loses_the_reply)
    open_recording(page, url)
    with page.expect_event("requestfailed", lambda request: "/events/" in request.url):
        page.clock.fast_forward(5000)
    context.unroute_all(behavior="wait")

    context.route("**/events/", lambda route: route.abort())
    open_recording(page, f"{url}?again#view=700,500,1,37,1")
    page.clock.run_for(1000)
    box = page.locator("#stage").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 - 100, box["y"] + box["height"] / 2 + 50)
    page.evaluate("() => { window.wheeled = new Promise((done) => addEventListener('wheel', done, true)) }")
    page.mouse.wheel(0, -100)
    page.evaluate("window.wheeled.then(() => {})")
    page.clock.run_for(2000)
    page.goto("about:blank")
    page.close()
    context.unroute_all(behavior="wait")

    page = context.new_page()
    page.goto(f"{server.url}/projects/{taught.id}/viewing/")
    [track] = re.findall(r"/tracks/(.*?)/", page.request.get(f"{url}viewing/").text())
    eventually(lambda: len(replayed_views(page, server, track)) == 3)
    views = replayed_views(page, server, track)
    assert [view["seconds"] for view in views] == pytest.approx([5, 1, 2], abs=0.01)
    assert [(view["rotation"], view["flipped"]) for view in views] == [(0, 0), (37, 1), (37, 1)]

    def under_the_pointer(view):
        mirrored = (100 + 50j) * view["width"] / box["width"]
        return view["x"] + view["y"] * 1j + mirrored * np.exp(-1j * np.radians(view["rotation"]))

    assert (views[1]["x"], views[1]["y"], views[2]["zoom"]) == pytest.approx((700, 500, 14), abs=0.01)
    assert under_the_pointer(views[2]) == pytest.approx(under_the_pointer(views[1]), abs=1.5)


def test_an_import_asks_what_the_files_leave_open_and_then_takes_them(lab, server):
    texts = {
        "readings.csv": "reader,case,diagnosis,reference\nA,B,MIS,MIS\n",
        "log.csv": "reader,case,time,x,y,width,height,zoom\nA,B,0,0,0,90,90,2\nA,B,3,0,0,90,90,2\n",
    }
    page = lab.page
    page.goto(f"{server.url}/projects/{lab.id}/studies/import/")
    page.get_by_label("Name of the study").fill("Earlier")
    files = [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in texts.items()]
    page.locator("[type=file]").set_input_files(files)
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#problem")).to_contain_text("seconds or in milliseconds", timeout=90_000)
    page.get_by_label("Times in the logs").select_option("s")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#outcome")).to_contain_text("Readings: 1. Events: 2.", timeout=90_000)
    page.get_by_role("button", name="Open the study").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Earlier")
