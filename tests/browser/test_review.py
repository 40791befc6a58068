import re

from playwright.sync_api import expect

from tests.browser.gestures import drag, on_screen


def paint(page, slide, label):
    expect(page.locator("#zoom")).not_to_be_empty()
    page.locator("#labels").get_by_text(label, exact=True).click()
    page.keyboard.press("b")
    drag(page, on_screen(page, slide, 200, 200), on_screen(page, slide, 400, 200))


def measure(page, slide, depth, ulceration):
    page.keyboard.press("k")
    drag(page, on_screen(page, slide, 600, 200), on_screen(page, slide, 1200, 200))
    page.mouse.click(*on_screen(page, slide, 900, 200 + depth))
    page.get_by_label("Ulceration").select_option(ulceration)
    expect(page.locator("#t-category")).to_have_text(re.compile("T.[ab]"))


def test_two_experts_read_a_case_blind_and_settle_their_dispute(server, bench, new_page):
    first, slide = bench.page, bench.slide
    second = new_page(server.add_user(f"second-{bench.name}", bench.name, "expert")["sign_in_url"])
    for page in (first, second):
        page.on("dialog", lambda dialog: dialog.accept())

    second.get_by_label("Select every case").check()
    second.get_by_role("button", name="Assign to experts").click()
    for name in ("admin-", "second-", "Read independently"):
        second.locator("#assign").get_by_label(name).check()
    second.get_by_role("button", name="Assign", exact=True).click()
    expect(second.locator("#cases")).to_contain_text("Hidden until you submit")

    first.reload()
    paint(first, slide, "Epidermis")
    measure(first, slide, 600, "absent")
    first.route("**/opinions/", lambda route: route.abort())
    first.get_by_label("Your diagnosis").select_option(label="Dysplastic nevus, moderate atypia")
    first.get_by_label("Comment on the diagnosis").fill("Bridging nests")
    first.get_by_role("button", name="Submit").click()
    expect(first.locator(".toast.problem")).to_contain_text("not reached the server")
    first.reload()
    first.get_by_role("tab", name="Diagnose").click()
    expect(first.locator("#opinion-state")).to_contain_text("Unsaved")
    expect(first.get_by_label("Comment on the diagnosis")).to_have_value("Bridging nests")
    expect(first.locator("#class-question")).to_contain_text("I or II")
    first.unroute("**/opinions/")
    first.get_by_label("MPATH-Dx class").select_option("II")
    expect(first.locator("#opinion-state")).to_have_text("Saved")
    first.get_by_role("button", name="Submit").click()
    expect(first.locator("#assignment")).to_contain_text("Submitted")

    second.get_by_role("link", name="Review").click()
    second.locator("#my-cases a").click()
    paint(second, slide, "Dermis")
    measure(second, slide, 900, "present")
    expect(second.locator(".toast.problem")).to_have_count(0)
    second.get_by_role("button", name="Submit").click()
    second.get_by_role("link", name="Back to my cases").click()
    second.get_by_role("link", name="Compare the readings").click()

    expect(second.locator("#findings")).to_contain_text("MPATH-Dx 2.0 class II")
    expect(second.get_by_role("row", name="Epidermis")).to_contain_text("0.00")
    expect(second.locator("#zoom")).not_to_be_empty()
    second.keyboard.press("i")
    drag(second, on_screen(second, slide, 100, 100), on_screen(second, slide, 500, 400))
    second.get_by_label("Consensus diagnosis").select_option(label="Melanoma in situ")
    expect(second.locator("#outcome")).to_contain_text("no value for: Breslow thickness; Ulceration")
    second.get_by_label("0.6 mm").check()
    second.get_by_label("Ulceration").select_option("absent")
    second.get_by_role("tab", name="Disputes").click()
    second.get_by_role("button", name="Next dispute").click()
    second.get_by_role("radio", name="Epidermis").check()
    second.reload()
    second.get_by_role("tab", name="Consensus").click()
    second.get_by_role("button", name="Set the consensus").click()
    expect(second.get_by_text("Consensus set")).to_be_visible()

    codes = {
        label["id"]: label["code"] for label in bench.api.get(f"/api/projects/{bench.id}/labels/").json()
    }
    shapes = bench.api.get(f"/api/slides/{slide['id']}/shapes/").json()["shapes"]
    assert sorted(codes.get(shape["label"], shape["kind"]) for shape in shapes) == ["EP", "breslow", "roi"]
    first.reload()
    expect(first.locator("#diagnosis option:checked")).to_have_text("Melanoma in situ")
    first.get_by_role("tab", name="Diagnose").click()
    expect(first.locator("#t-category")).to_have_text("T1a")
