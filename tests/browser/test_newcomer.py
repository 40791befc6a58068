import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.gestures import drag, on_screen, pixels
from tests.inference.marking import remember_training
from tests.live import Server, eventually

LAYERS = {"BG": "Background", "COR": "Stratum corneum", "EP": "Epidermis", "DE": "Dermis"}


def greenness(page, slide, places):
    """The overlay paints dermis green, and H&E has no green."""
    shot = pixels(page)
    spots = [on_screen(page, slide, *place) for place in places]
    return np.median([shot[int(y), int(x), 1] - shot[int(y), int(x), 0] for x, y in spots])


def test_a_newcomer_views_marks_retrains_and_teaches(home, synthetic, new_page):
    truth = synthetic.truth
    slide = {"width": truth.width, "height": truth.height}
    unmarked_dermis = [dab.centroid.coords[0] for code, dab in truth.sparse_marks(99) if code == "DE"]
    with Server(home) as server:
        page = new_page(server.sign_in_url)
        page.get_by_label("Name of a new project").fill("My slides")
        page.get_by_role("button", name="Start project").click()
        page.get_by_role("button", name="Add slides").first.click()
        page.get_by_label("Choose files").set_input_files(synthetic.path)
        page.get_by_role("link", name=f"Open {synthetic.path.name}").click()
        expect(page.locator("#synthetic")).to_be_visible()
        expect(page.locator(".scale-bar")).to_contain_text("µm")

        page.get_by_role("button", name="Retrain").click()
        expect(page.locator(".toast.problem")).to_contain_text("mark")
        page.get_by_role("button", name="Dismiss").click()

        page.get_by_label("Brush size").fill("8")
        for code, dab in truth.sparse_marks(1, per_label=5):
            if code in LAYERS:
                page.locator("#labels").get_by_text(LAYERS[code], exact=True).click()
                x, y = on_screen(page, slide, *dab.representative_point().coords[0])
                drag(page, (x, y), (x + 2, y))
        page.keyboard.press("i")
        left, top, right, bottom = truth.roi.bounds
        drag(page, on_screen(page, slide, left, top), on_screen(page, slide, right, bottom))
        expect(page.locator("#save-state")).to_have_text("Saved")
        assert greenness(page, slide, unmarked_dermis) < 0

        remember_training(server, "My slides", steps=20)
        page.get_by_role("button", name="Retrain").click()
        expect(page.locator(".job.running")).to_contain_text("Learning", timeout=120_000)
        expect(page.locator("#overlays .legend")).to_contain_text("Epidermis", timeout=240_000)
        expect(page.get_by_label("Model version")).to_contain_text("version 2")
        eventually(lambda: greenness(page, slide, unmarked_dermis) > 0)

        page.get_by_role("tab", name="Diagnose").click()
        page.get_by_label("Reference diagnosis").select_option(label=truth.diagnosis)
        expect(page.get_by_text("Diagnosis saved.")).to_be_visible()
        page.get_by_role("button", name="Invite a trainee").click()
        expect(page.get_by_label("Invitation link")).to_have_value(re.compile("/join/"))

        trainee = new_page(page.get_by_label("Invitation link").input_value())
        trainee.get_by_label("Your name").fill("Trainee One")
        for field in trainee.locator("[type=password]").all():
            field.fill("rete ridges 42")
        trainee.get_by_role("button", name="Join").click()
        trainee.get_by_role("button", name="Start").click()
        expect(trainee.get_by_text("Your viewing is being recorded")).to_be_visible()
        assert "Doe" not in trainee.content()
        trainee.wait_for_timeout(1000)
        trainee.get_by_role("button", name="20×").click()  # noqa: RUF001
        trainee.wait_for_timeout(1500)
        trainee.get_by_label("Diagnosis").select_option(label="Melanoma in situ")
        trainee.get_by_label("Unsure").check()
        trainee.get_by_role("button", name="Answer").click()

        expect(trainee.locator("#reference")).to_have_text(truth.diagnosis)
        expect(trainee.locator("#path-summary")).to_contain_text("up to 20")
        expect(trainee.locator("#overlays .legend")).to_contain_text("Epidermis")
        trainee.get_by_label("Your path").uncheck()
        trainee.get_by_label("Show the model's prediction").check()
        eventually(lambda: greenness(trainee, slide, unmarked_dermis) > 0)
        x, y = on_screen(trainee, slide, (left + right) / 2, top)
        column = pixels(trainee)[int(y) - 3 : int(y) + 4, int(x)]
        assert (np.abs(column - (255, 255, 0)).sum(axis=1) < 30).any(), "the ROI is not drawn"
    assert "Traceback" not in server.log.read_text()
