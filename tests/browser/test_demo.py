from playwright.sync_api import expect

from tests.live import Server


def test_an_empty_home_starts_with_a_demo_that_fills_every_page(tmp_path, new_page):
    # Nothing listens on this port, as on a closed network.
    with Server(tmp_path, "--demo", env={"SKINAPP_DEMO_SLIDE_URL": "http://127.0.0.1:1/"}) as server:
        page = new_page(server.sign_in_url)
        page.get_by_role("link", name="Demo").click()
        page.get_by_role("link", name="Jobs").click()
        training = page.locator(".job.running").filter(has_text="Train the segmentation")
        training.get_by_role("button", name="Cancel").click(timeout=120_000)
        expect(page.get_by_role("row").filter(has_text="Train the segmentation")).to_contain_text(
            "Cancelled", timeout=60_000
        )
        expect(page.get_by_role("row").filter(has_text="Download")).to_contain_text("synthetic slides only")
        page.get_by_role("link", name="Cases").click()
        expect(page.locator(".preview .badge.synthetic")).to_have_count(5)
        page.get_by_role("link", name="Review").click()
        expect(page.locator("#reviews")).to_contain_text("Simulated expert C: submitted")
        page.get_by_role("link", name="Studies").click()
        expect(page.get_by_role("row").filter(has_text="Viewing behaviour")).to_contain_text(
            "Simulated readers"
        )
        page.get_by_role("link", name="Practice").click()
        expect(page.get_by_role("button", name="Start")).to_have_count(8)
        page.get_by_role("button", name="Start").first.click()
        page.get_by_label("Diagnosis").select_option(label="Melanoma in situ")
        page.get_by_label("Unsure").check()
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Answer").click()
        expect(page.get_by_role("button", name="Compare with a look-alike")).to_be_visible()
        expect(page.locator(".stage-corner.title")).to_have_text(["You", "Simulated experts"])

        page.route("**/api/**", lambda request: request.abort())
        page.reload()
        expect(page.locator(".toast.problem").first).to_contain_text("cannot be reached")
        page.close()
