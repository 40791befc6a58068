import re

from playwright.sync_api import expect


def test_a_doctor_follows_a_call_to_its_evidence_and_the_models_record(server, bench):
    seeding = f"from tests.browser.seeded_evidence import seed; seed('{bench.slide['id']}')"
    done = server.run("shell", "-c", seeding)
    assert done.returncode == 0, done.stderr
    page = bench.page
    page.reload()
    page.get_by_role("tab", name="Diagnose").click()
    card = page.get_by_role("region", name="Diagnosis, version 1")
    for text in (
        "Case: Invasive, pT1a",
        "Uncertain. It is a close call",
        "learned from this patient",
        "synthetic",
    ):
        expect(card).to_contain_text(text)

    attention, legend = card.get_by_role("switch", name="Attention"), card.get_by_label("Colours of the map")
    expect(page.locator("#overlays [name=version] option")).to_have_count(1)
    expect(attention).not_to_be_checked()
    attention.click()
    expect(legend).to_be_visible()
    attention.click()
    expect(legend).to_be_hidden()
    card.get_by_role("button", name="Most influential region").click()
    expect(page).to_have_url(re.compile(r"#view=150\.0,150\.0"))
    card.get_by_role("button", name="Next region").click()
    expect(page).to_have_url(re.compile(r"#view=450\.0,150\.0"))
    expect(card.locator("img")).to_have_js_property("naturalWidth", 320)
    card.get_by_role("link", name="Twin").click()
    expect(page.locator(".pane")).to_have_count(2)

    page.goto(f"{server.url}/projects/{bench.id}/cases/")
    page.get_by_role("link", name="Differs").click()
    expect(page.locator("th[aria-sort=descending]")).to_have_text("Differs")
    expect(page.locator("#cases tbody tr").first).to_contain_text("Twin")
    page.get_by_role("link", name="Diagnosis, version 1").click()
    expect(page.get_by_role("img", name="ROC of cases")).to_contain_text("Invasive, pT1a: AUC 0.50")

    page.goto(f"{server.url}/projects/{bench.id}/experiments/")
    page.locator("tbody a").click()
    expect(page.get_by_role("img", name="F-score by tissue masks")).to_contain_text("Slide + EPN")
    expect(page.locator("#matrices figure")).to_have_count(2)

    page.goto(f"{server.url}/projects/{bench.id}/studies/")
    page.get_by_role("link", name="Atypia").click()
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("img", name="Accuracy of the model")).to_contain_text("trained on synthetic")
