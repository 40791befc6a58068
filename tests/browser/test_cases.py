import re

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import drag, on_screen
from tests.live import eventually
from tests.slides.slide_files import PINK, flat, write_tiled


@pytest.fixture
def scans(server, lab, tmp_path):
    """`lab` on its case list, with a slide `a` that states its scale, and `b` and `c` that do not."""
    pixels = flat(1200, 800, (243, 243, 243))
    pixels[200:600, 100:1100] = PINK
    for name, mpp in (("a", 4), ("b", None), ("c", None)):
        write_tiled(tmp_path / f"{name}.tif", pixels, mpp=mpp)
    lab.slides = server.command("import_slides", *sorted(tmp_path.glob("*.tif")), "--project", lab.name)
    lab.scales = lambda: [s["mpp"] for s in lab.api.get(f"/api/projects/{lab.id}/slides/").json()["results"]]
    lab.page.goto(f"{server.url}/projects/{lab.id}/cases/")
    return lab


def test_a_case_is_described_given_a_second_slide_and_found_again(scans):
    page = scans.page
    page.get_by_role("link", name="a", exact=True).click()
    page.get_by_label("Case", exact=True).fill("b")
    page.get_by_label("Site").fill("Left forearm")
    page.get_by_label("Stain").fill("sox10")
    page.get_by_role("button", name="Save the case").click()
    expect(page.get_by_text("There is already a case called b")).to_be_visible()
    page.get_by_label("Case", exact=True).fill("S24-1")
    page.get_by_label("Reference diagnosis").select_option(label="Melanoma in situ")
    page.get_by_role("button", name="Save the case").click()
    expect(page.get_by_text("Case saved.")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("heading", name="S24-1")).to_be_visible()

    page.get_by_label("Back to the cases").click()
    page.get_by_role("link", name="b", exact=True).click()
    page.get_by_text("Move to another case").click()
    page.get_by_label("Name of the case").fill("S24-1")
    page.get_by_role("button", name="Move", exact=True).click()
    expect(page.get_by_text("b.tif is now in this case.")).to_be_visible()

    page.get_by_label("Back to the cases").click()
    page.get_by_label("Search").fill("forearm melanoma")
    page.keyboard.press("Enter")
    expect(page.locator("#cases tbody tr")).to_have_count(1)
    expect(page.locator(".preview small")).to_have_text(["SOX10", "H&E"])
    page.get_by_alt_text("Open b.tif").click()
    expect(page).to_have_url(re.compile(f"/slides/{scans.slides[1]['id']}/"))


def test_slides_are_calibrated_in_bulk_without_touching_a_files_scale(scans):
    page = scans.page
    for name in "ab":
        page.get_by_label(f"Select {name}", exact=True).check()
    page.get_by_role("button", name="Calibrate 2 selected cases").click()
    page.get_by_label("Microns per pixel", exact=True).fill("40")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No microscope gives 40")).to_be_visible()
    page.get_by_label("Scanner's objective").select_option("0.25")
    page.get_by_role("button", name="Set the scale").click()
    expect(page.get_by_text("1 slide calibrated. 1 slide unchanged.")).to_be_visible()

    page.get_by_text("Find uncalibrated slides").click()
    page.get_by_role("button", name="Calibrate all that match").click()
    page.get_by_label("Microns per pixel", exact=True).fill("0,5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No case matches")).to_be_visible()
    assert scans.scales() == [[4, 4], [0.25, 0.25], [0.5, 0.5]]


def test_a_line_of_known_length_turns_pixels_into_millimetres(scans):
    page, slide = scans.page, scans.slides[1]
    page.get_by_role("link", name="Uncalibrated", exact=True).first.click()
    expect(page.locator("main")).to_contain_text(re.compile(r"\d px"))
    page.get_by_role("button", name="Draw the line").click()
    drag(page, on_screen(page, slide, 200, 100), on_screen(page, slide, 1000, 700))
    expect(page.locator("#length")).to_be_focused()
    page.keyboard.type("2,5")
    page.get_by_label("Unit").select_option(label="mm")
    expect(page.get_by_text("measures 3 \N{MULTIPLICATION SIGN} 2 mm")).to_be_visible()
    page.get_by_role("button", name="Set the scale").click()
    expect(page.locator("main")).to_contain_text(re.compile(r"\d µm"))
    assert scans.scales()[1] == pytest.approx([2.5, 2.5], rel=0.005)
    page.get_by_role("button", name="Go back to the file's own scale").click()
    expect(page.get_by_text("The file states no believable scale")).to_be_visible()


def test_slices_are_split_merged_extended_trimmed_and_restored(server, scans):
    page, slide = scans.page, scans.slides[0]
    page.goto(f"{server.url}/slides/{slide['id']}/slices/")
    expect(page.locator("#zoom")).not_to_be_empty()

    def expect_areas(*square_mm):
        shown = page.locator("#slice-list small").all_inner_texts
        eventually(lambda: [float(text.split()[0]) for text in shown()] == pytest.approx(square_mm, rel=0.07))

    def draw(key, *points):
        page.keyboard.press(key)
        drag(page, *(on_screen(page, slide, *point) for point in points))

    expect_areas(6.4)
    draw("s", (350, 100), (350, 700))
    expect_areas(1.6, 4.8)
    draw("a", (100, 650), (600, 650), (600, 750), (100, 750))
    draw("e", (850, 150), (1150, 150), (1150, 650), (850, 650))
    expect_areas(1.6, 3.2, 0.8)
    page.keyboard.press("m")
    page.mouse.click(*on_screen(page, slide, 200, 300))
    page.get_by_label("Slice 3").check()
    page.get_by_role("button", name="Merge").click()
    expect_areas(2.4, 3.2)
    page.get_by_label("Slice 1").check()
    page.keyboard.press("Delete")
    expect_areas(3.2)
    page.reload()
    page.get_by_label("Undo").click()
    expect_areas(2.4, 3.2)
    page.get_by_role("button", name="Find the slices again").click()
    expect_areas(6.4)


def test_a_slide_that_was_added_by_mistake_is_removed_after_a_look_at_it(scans):
    page = scans.page
    page.get_by_alt_text("Open b.tif").click()
    expect(page.locator("#stage")).to_have_attribute("data-sharp", "true")
    page.go_back()
    page.get_by_role("link", name="b", exact=True).click()
    page.get_by_text("Added by mistake?").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove the slide").click()
    expect(page.get_by_text("b.tif is removed.")).to_be_visible()
    expect(page.locator("#cases tbody tr")).to_have_count(2)
