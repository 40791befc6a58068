import numpy as np
from playwright.sync_api import expect

from slides.synthetic import make_slide
from tests.browser.gestures import drag, on_screen, pixels
from tests.live import eventually


def test_the_prediction_follows_strokes_and_undo_and_where_next_leads_on(server, lab, tmp_path):
    truth = make_slide(
        tmp_path / "small.tif", seed=1, diagnosis_class="MIS", slices=1, slice_width_um=500, mpp=1
    )
    [slide] = server.command("import_slides", tmp_path / "small.tif", "--project", lab.name)
    page = lab.page
    page.goto(f"{server.url}/slides/{slide['id']}/")
    expect(page.locator("[data-sharp=true]")).to_be_visible()
    status, notice = page.locator("#live-status"), page.locator("#live-notice")
    spots = {}
    for code, stroke in truth.sparse_marks(seed=0, per_label=1):
        spots[code] = on_screen(page, slide, *stroke.representative_point().coords[0])

    def paint(key, code):
        page.keyboard.press(key)
        x, y = spots[code]
        drag(page, (x, y), (x + 4, y))

    def dermis_colour():
        x, y = (round(each) for each in spots["DE"])
        return pixels(page)[y - 40 : y + 40, x - 40 : x + 40].mean(axis=(0, 1))

    plain = dermis_colour()
    page.keyboard.press("z")
    # The worker has to start, and may have to fetch its encoder.
    expect(status).to_have_text("Paint a stroke with each of two labels to start.", timeout=120_000)
    paint("3", "EP")
    expect(status).to_have_text("Only Epidermis is marked. Mark one more label.")
    paint("4", "DE")
    expect(status).to_contain_text("Learned from 2 marks.")
    expect(notice).to_have_text("Live prediction, trained on synthetic slides")
    expect(page.locator("#live .legend li")).to_have_text(["Epidermis", "Dermis"])
    # With the marks hidden and the brush put away, only the prediction colours the slide.
    page.keyboard.press("w")
    page.keyboard.press("m")
    expect(page.locator("#hide-all")).to_have_attribute("aria-pressed", "true")
    eventually(lambda: np.abs(dermis_colour() - plain).max() > 10)

    page.keyboard.press("Control+z")
    expect(notice).to_be_hidden()
    eventually(lambda: np.abs(dermis_colour() - plain).max() < 3)

    page.keyboard.press("Control+Shift+z")
    expect(notice).to_be_visible()
    page.keyboard.press("Shift+N")
    expect(page.locator("#next-reason")).to_contain_text("least sure here")
    expect(page.locator("#zoom")).to_contain_text("20")
