from playwright.sync_api import expect


def test_a_sheet_is_settled_in_the_preview_and_imported(server, lab, synthetic, tmp_path):
    [slide] = server.command("import_slides", synthetic.path, "--project", lab.name)
    sheet = tmp_path / "cases.csv"
    sheet.write_text(
        f"Objekt;Case;Dx;Class\n{synthetic.path.stem};<b>S1</b>;Hutchinson freckle;III\nlater;S2;BCC;\n"
    )
    page = lab.page
    page.goto(f"{server.url}/projects/{lab.id}/import-cases/")
    page.get_by_label("Choose a file").set_input_files(sheet)
    button = page.get_by_role("button", name="Import", exact=True)
    expect(button).to_be_disabled()
    page.get_by_label("Meaning of column Objekt").select_option("slide")
    page.get_by_label("The class numerals are from").select_option("1")
    page.get_by_label("Meaning of Hutchinson freckle").select_option(label="Melanoma in situ")
    expect(page.get_by_text("Ready: 1 case will change")).to_be_visible()
    expect(page.get_by_text("Row 3: later")).to_be_visible()
    expect(page.get_by_role("cell", name="<b>S1</b>", exact=True)).to_be_visible()
    assert lab.api.get(f"/api/cases/{slide['case']}/").json()["diagnosis"] is None

    button.click()
    expect(page.get_by_text("Imported. 1 case has changed.")).to_be_visible()
    listed = {row["id"]: row for row in lab.api.get(f"/api/projects/{lab.id}/diagnoses/").json()}
    case = lab.api.get(f"/api/cases/{slide['case']}/").json()
    assert (case["name"], listed[case["diagnosis"]]["name"]) == ("<b>S1</b>", "Melanoma in situ")
    assert "Hutchinson freckle" in listed[case["diagnosis"]]["synonyms"]


def test_a_diagnosis_is_added_after_a_refusal_and_removed(server, lab):
    page = lab.page
    page.goto(f"{server.url}/projects/{lab.id}/diagnoses/")
    page.get_by_role("button", name="Add a diagnosis").click()
    page.get_by_label("Name", exact=True).fill("Poroma")
    page.get_by_label("Synonyms").fill("BCC")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("already means “Basal cell carcinoma”")
    page.get_by_label("Synonyms").fill("Eccrine poroma")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Poroma").click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("alert")).to_have_text("Removed “Poroma”.")
    expect(page.get_by_role("link", name="Poroma")).to_have_count(0)
