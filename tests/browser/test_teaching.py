from playwright.sync_api import expect

from tests.browser.axe import serious_findings
from tests.browser.gestures import drag, on_screen


def test_a_teacher_builds_a_course_that_a_trainee_joins_and_sees_the_result(server, lab, synthetic, new_page):
    page, api = lab.page, lab.api
    [slide] = server.command("import_slides", synthetic.path, "--project", lab.name)
    diagnoses = {each["name"]: each["id"] for each in api.get(f"/api/projects/{lab.id}/diagnoses/").json()}
    case = api.get(f"/api/slides/{slide['id']}/").json()["case"]
    api.patch(f"/api/cases/{case}/", json={"diagnosis": diagnoses[synthetic.truth.diagnosis]})

    page.goto(f"{server.url}/projects/{lab.id}/teaching/new/")
    page.get_by_label("Title").fill("First year")
    page.get_by_label("Due").fill("2099-05-01T17:00")
    page.get_by_role("button", name="Make the course with 1 case").click()
    link = page.get_by_label("Trainees join by this link").input_value()
    page.get_by_role("button", name="Edit case 1").click()
    expect(page.locator("#zoom")).not_to_be_empty()
    content_url = "/api/exercises/{}/content/".format(page.url.split("/")[-3])

    page.get_by_label("History").fill("A changing mole.")
    page.get_by_label("Pagetoid spread").check()
    page.get_by_label("Add an alternative").select_option(label="Melanoma in situ")
    page.get_by_label("Credit for Melanoma in situ").select_option("25")
    page.get_by_role("tab", name="Regions").click()
    page.get_by_role("button", name="Draw a region").click()
    drag(page, on_screen(page, slide, 200, 200), on_screen(page, slide, 500, 500))
    page.get_by_label("Note on Region 1").fill("The deepest nests.")
    page.get_by_label("Magnification that Region 1 needs").select_option("20")

    page.get_by_role("tab", name="Questions").click()
    page.get_by_label("Add a question").select_option("breslow")
    page.get_by_role("button", name="Draw the answer").click()
    drag(page, on_screen(page, slide, 300, 100), on_screen(page, slide, 300, 600))
    expect(page.get_by_label("Millimetres")).to_have_value("0.5")
    page.get_by_role("button", name="Save the question").click()
    page.get_by_label("Add a question").select_option("choice")
    page.get_by_role("textbox", name="Question").fill("Is it ulcerated?")
    page.get_by_label("Choice 1", exact=True).fill("Yes")
    page.get_by_label("Choice 3", exact=True).fill("No")
    page.get_by_label("Choice 3 is right").check()
    page.get_by_role("button", name="Save the question").click()
    expect(page.locator("#questions li")).to_have_count(2)

    page.get_by_role("tab", name="Tour").click()
    page.get_by_role("button", name="Record").click()
    page.get_by_label("Caption of Stop 1").fill("The whole slide.")
    page.get_by_role("button", name="20×").click()  # noqa: RUF001
    page.get_by_label("Caption of Stop 2").fill("Closer.")
    page.get_by_role("button", name="Stop recording").click()
    assert serious_findings(page) == []
    page.get_by_role("link", name="Back").click()
    expect(page.get_by_text("2 questions")).to_be_visible()
    content = api.get(content_url).json()
    assert (content["history"], content["alternatives"][0]["credit"]) == ("A changing mole.", 25)
    assert [(each["note"], each["magnification"]) for each in content["regions"]] == [
        ("The deepest nests.", 20)
    ]
    assert (content["tour"][0]["caption"], content["tour"][1]["caption"]) == ("The whole slide.", "Closer.")
    assert (content["questions"][1]["choices"], content["questions"][1]["correct"]) == (["Yes", "No"], [1])

    trainee = new_page(link)
    trainee.get_by_label("Your name").fill(f"Trainee {lab.name}")
    for field in trainee.locator("[type=password]").all():
        field.fill("rete ridges 42")
    trainee.get_by_role("button", name="Join").click()
    trainee.get_by_role("button", name="Start").click()
    expect(trainee.get_by_text("A changing mole.")).to_be_visible()
    trainee.get_by_label("Diagnosis").select_option(label="Melanoma in situ")
    trainee.get_by_label("Certain").check()
    trainee.on("dialog", lambda dialog: dialog.accept())
    trainee.get_by_role("button", name="Answer").click()
    expect(trainee.locator("#reference")).to_have_text(synthetic.truth.diagnosis)

    page.get_by_role("link", name="Results").click()
    # A quarter of one point in three.
    expect(page.locator("#gradebook")).to_contain_text("8%")
    expect(page.locator("#confusions svg")).to_contain_text("pT1a")
    assert serious_findings(page) == []
    page.get_by_role("link", name="Heatmap").click()
    expect(page.locator("#zoom")).not_to_be_empty()
