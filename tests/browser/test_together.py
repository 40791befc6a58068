import re

import pytest
from playwright.sync_api import Error, expect

from tests.browser.gestures import drag


def place_mitosis(page, x, y):
    page.keyboard.press("9")
    drag(page, (x, y))


def shapes(bench):
    return bench.api.get(f"/api/slides/{bench.slide['id']}/shapes/").json()["shapes"]


def mitoses(page):
    return page.locator("#labels output").nth(8)


@pytest.fixture
def colleague(server, bench, new_page):
    page = new_page(server.add_user(f"colleague {bench.name}", bench.name, "expert")["sign_in_url"])
    page.goto(bench.page.url)
    expect(page.locator("#people button")).to_have_count(1)
    return page


def test_work_done_offline_survives_a_reload_and_arrives_once(bench):
    """Field report 11. The second attempt reaches the server, but its reply is lost."""
    page, url = bench.page, bench.page.url
    page.context.set_offline(True)
    for x in (400, 500):
        place_mitosis(page, x, 400)
    # The last edit is made so shortly before the reload that the browser's database never gets it.
    page.evaluate("() => { IDBDatabase.prototype.transaction = () => ({ objectStore: () => stalled }); }")
    page.evaluate("() => { window.stalled = { put() {}, transaction: {} }; }")
    place_mitosis(page, 600, 400)
    expect(page.locator("#save-state")).to_contain_text("3 unsaved")
    with pytest.raises(Error):
        page.reload()
    page = page.context.new_page()
    page.route("**/operations/", lambda route: (route.fetch(), route.abort()))
    bench.page.close()
    page.context.set_offline(False)
    page.goto(url)
    expect(page.locator("#save-state")).to_contain_text("3 unsaved")
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert len(shapes(bench)) == 3


def test_a_stale_tab_is_told_of_a_conflict_and_loses_nothing(bench, colleague):
    """Field report 14."""
    page = bench.page
    page.keyboard.press("3")
    drag(page, (300, 400), (800, 400))
    expect(colleague.locator("#labels output").nth(2)).to_contain_text("1")
    colleague.route("**/operations/", lambda route: route.abort())
    for editor, x in [(colleague, 400), (page, 700)]:
        editor.keyboard.press("e")
        drag(editor, (x, 350), (x, 450))
    expect(page.locator("#save-state")).to_have_text("Saved")
    colleague.unroute("**/operations/")
    expect(colleague.locator(".toast.problem")).to_contain_text("both versions are kept")
    first, second = shapes(bench)
    assert first["geometry"] != second["geometry"]
    expect(page.locator("#labels output").nth(2)).to_contain_text("2")
    # Undo takes the copy away, and redo brings back that copy, not the other version.
    colleague.keyboard.press("Control+z")
    expect(page.locator("#labels output").nth(2)).to_contain_text("1")
    colleague.keyboard.press("Control+Shift+z")
    expect(page.locator("#labels output").nth(2)).to_contain_text("2")
    assert [shape["geometry"] for shape in shapes(bench)] == [first["geometry"], second["geometry"]]


def test_the_shapes_of_a_refused_edit_wait_to_be_downloaded(bench, server):
    page = bench.page
    page.route("**/operations/", lambda route: route.fulfill(status=400, json={"detail": "Not today."}))
    place_mitosis(page, 500, 400)
    expect(page.locator(".toast.problem")).to_contain_text("Not today. Its shape is kept")
    expect(page.locator("#undo")).to_be_disabled()
    page.unroute("**/operations/")
    page.goto(server.url)
    with page.expect_download() as download:
        page.locator(".toast").get_by_role("button", name="Download").click()
    assert shapes(bench) == []
    page.get_by_role("button", name="Discard").click()
    file = download.value.path().rename(download.value.path().with_suffix(".geojson"))
    server.command("import_annotations", file, "--slide", bench.slide["id"])
    [rescued] = shapes(bench)
    assert rescued["label"] == bench.api.get(f"/api/projects/{bench.id}/labels/").json()[8]["id"]


def test_colleagues_follow_comment_and_restore(bench, colleague):
    page = bench.page
    place_mitosis(page, 500, 400)
    place_mitosis(page, 600, 400)
    expect(mitoses(colleague)).to_contain_text("2")

    page.keyboard.press("v")
    drag(page, (500, 400))
    page.keyboard.press("c")
    page.get_by_label("Your comment").fill("<b>Atypical?</b>")
    page.get_by_role("button", name="Send").click()
    expect(colleague.locator("#open-threads")).to_have_text("1")
    colleague.get_by_role("tab", name="Team").click()
    expect(colleague.locator(".thread")).to_contain_text("<b>Atypical?</b>")
    colleague.locator(".thread .link").click()
    colleague.get_by_role("button", name="Resolve").click()
    expect(page.locator(".thread")).to_contain_text("Resolved by colleague")

    colleague.get_by_role("button", name="Follow admin").click()
    page.get_by_role("button", name=re.compile("^40")).click()
    expect(colleague.locator("#zoom")).to_contain_text("40")
    colleague.keyboard.press("-")
    expect(colleague.locator("#following")).to_be_hidden()

    colleague.locator("#history button").last.click()
    expect(mitoses(colleague)).to_contain_text("1")
    colleague.keyboard.press("b")
    hint, banner = (colleague.locator(name).bounding_box() for name in ("#tool-hint", "#past"))
    assert hint["y"] + hint["height"] <= banner["y"]
    assert len(shapes(bench)) == 2
    colleague.get_by_role("button", name="Restore this state").click()
    expect(mitoses(page)).to_contain_text("1")
    expect(page.locator("#history button").first).to_contain_text("Restored the slide to edit 1")
    colleague.close()
    expect(page.locator("#people button")).to_have_count(0)
