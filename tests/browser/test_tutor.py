import json
import re
import time
from types import SimpleNamespace
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.browser.axe import serious_findings
from tests.browser.gestures import drag, on_screen
from tests.browser.test_tracking import SMALL, TIMES, open_recording, stop_the_clock
from tests.tutoring import scene

TABLET = {"width": 820, "height": 1100}


def on_server(server, code):
    done = server.run("shell", "--no-imports", "-c", code)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def school(server, synthetic, browser):
    name = uuid4().hex[:8]
    [slide] = server.command("import_slides", synthetic.path, "--project", name)
    ids = json.loads(on_server(server, f"from tests.tutoring.scene import furnish; furnish('{slide['id']}')"))
    trainee = server.add_user(f"trainee-{name}", name, "trainee")
    with browser.new_context() as context:
        context.new_page().goto(trainee["sign_in_url"])
        state = context.storage_state()
    return SimpleNamespace(**ids, slide=slide, state=state, api=server.client(trainee["token"]))


def address_of(server, school, exercise):
    return f"{server.url}/attempts/{school.api.post(f'/api/exercises/{exercise}/attempts/').json()['id']}/"


def give(page, diagnosis):
    page.get_by_label("Diagnosis").select_option(label=diagnosis)
    page.get_by_label("Fairly sure").check()


def name_the_finding(page):
    page.locator("summary", has_text=re.compile("Dermis")).click()
    page.get_by_label(scene.KEY_FINDING).check()


def trainee(side, objective, hints, debrief, named=False, answer=scene.IN_SITU):
    return SimpleNamespace(**locals())


TRAINEES = {
    "never finds the region": trainee(
        "Left",
        40,
        ["a slice of tissue that you have not", "to the right, about 2 mm", "overlay is on", scene.NOTE],
        ["Likely a search error", "never looked", "too little treatment"],
    ),
    "passes at low power": trainee(
        "Right",
        10,
        ["too low a power", f"of this view. That region needs 20{TIMES}"],
        ["Likely a search error", f"never saw it at 20{TIMES}"],
    ),
    "dwells and misses the finding": trainee(
        "Right",
        20,
        ["There is more to find", "It stands under “Dermis”"],
        ["Likely a recognition error", "for 50 s", f"Missed {scene.KEY_FINDING}"],
    ),
    "names it and misgrades": trainee(
        "Right",
        20,
        ["weigh what you have found", "two likeliest diagnoses"],
        ["Likely an interpretation error", f"Named {scene.KEY_FINDING}", "more treatment than they need"],
        named=True,
        answer="Invasive melanoma, pT1b or more",
    ),
    "is right": trainee(
        "Right",
        20,
        ["weigh what you have found"],
        ["Correct", "You studied the key region", "100%"],
        named=True,
        answer=scene.REFERENCE,
    ),
}


@pytest.mark.parametrize("who", TRAINEES)
def test_each_trainee_gets_the_fitting_hints_and_debrief(who, school, server, new_page):
    part = TRAINEES[who]
    page = new_page("about:blank", storage_state=school.state, viewport=SMALL)
    stop_the_clock(page, 2001)
    open_recording(page, address_of(server, school, school.practice))
    page.clock.fast_forward(2000)
    # A quarter of the overview is the way to the middle of either slice.
    page.keyboard.press(f"Arrow{part.side}")
    page.locator("#objectives").get_by_text(f"{part.objective}{TIMES}", exact=True).dispatch_event("click")
    if part.named:
        name_the_finding(page)
    is_stuck = "search error" in part.debrief[0]
    with page.expect_response("**/hints/") as unasked:
        page.clock.fast_forward(50_000)
    assert unasked.value.status == (200 if is_stuck else 204)
    for at, words in enumerate(part.hints):
        if at or not is_stuck:
            page.get_by_role("button", name="Give me a hint").click()
        expect(page.locator("#hint")).to_contain_text(words)
        if "overlay" in words:
            expect(page.locator("#overlays .legend")).to_have_text("Epidermis")
            expect(page.get_by_text("The overlay is a prediction")).to_be_visible()

    give(page, part.answer)
    page.get_by_role("button", name="Answer").click()
    expect(page.locator("#reference")).to_have_text(scene.REFERENCE)
    for words in [*part.debrief, f"{len(part.hints)} hint"]:
        expect(page.locator(".panel")).to_contain_text(words)
    expect(page.locator(".stage-corner.title")).to_have_text(["You", "Experts"])
    assert ("Likely" in page.locator("#mistake").inner_text()) == (who != "is right")


def test_studying_a_case_and_comparing_it_with_a_look_alike(school, server, new_page):
    page = new_page(address_of(server, school, school.study), storage_state=school.state, viewport=SMALL)
    expect(page.locator("#region-notes")).to_contain_text(scene.NOTE)
    expect(page.get_by_text("The living surface layer")).to_be_visible()
    expect(page.get_by_text("The pink, fibrous layer")).to_be_hidden()
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Next stop").click()
    expect(page.locator("#tour-caption")).to_have_text("Nests.")
    expect(page.locator("#zoom")).to_have_text(f"9.8{TIMES}")
    name_the_finding(page)
    page.get_by_label("Differential").select_option(label=scene.NEVUS)
    give(page, scene.IN_SITU)
    assert serious_findings(page) == []
    page.get_by_role("button", name="Answer").click()
    page.get_by_role("button", name="Compare with a look-alike").click()
    expect(page.locator(".stage-corner.title")).to_have_text([scene.REFERENCE, scene.IN_SITU])
    expect(page.locator("#other-stage")).to_have_attribute("data-sharp", "true")
    expect(page.locator(".panel dl").first).to_contain_text(scene.NEVUS)


def test_an_exam_on_a_tablet_survives_a_lost_connection_and_a_reload(school, server, new_page):
    url = f"{server.url}/projects/{school.project}/practice/"
    page = new_page(url, storage_state=school.state, viewport=TABLET)
    assert serious_findings(page) == []
    page.get_by_role("button", name="Begin the exam").click()
    expect(page.get_by_role("timer")).to_contain_text("left")
    expect(page.get_by_role("button", name="Give me a hint")).to_have_count(0)
    page.get_by_label("Level IV").check()
    page.get_by_role("link", name="On slide 2").first.click()
    expect(page.get_by_role("button", name="Point to it")).to_be_enabled()
    expect(page.locator("#zoom")).not_to_be_empty()

    def at(place):
        return on_screen(page, school.slide, *place)

    # The tablet sleeps for an hour, and halfway through another device saves.
    other = {"attempt": page.url.split("/")[-2], "made": 1000 * (time.time() + 1800)}
    school.api.post(f"/api/courses/{school.exam}/drafts/", json=other).raise_for_status()
    page.evaluate("() => { const { now } = Date; Date.now = () => now() + 3_600_000; }")
    page.context.route("**/drafts/", lambda route: route.abort())
    page.get_by_role("button", name="Point to it").click()
    page.mouse.click(*at(scene.ROI.centroid.coords[0]))
    page.get_by_role("button", name="Outline it").click()
    drag(page, *map(at, scene.ROI.exterior.coords[:4]), steps=1)
    page.get_by_role("button", name="Measure").click()
    drag(page, *map(at, scene.SURFACE), steps=1)
    page.mouse.click(*at((2300, 1200)))
    page.get_by_role("button", name="Count").click()
    for place in scene.MITOSES:
        page.mouse.click(*at(place))
    give(page, scene.REFERENCE)
    expect(page.locator("#save-state")).to_contain_text("kept in this browser")
    page.reload()
    expect(page.locator(".question output")).to_have_text(["Done", "Done", "Done", "2 marked"])
    expect(page.get_by_label("Level IV")).to_be_checked()
    assert serious_findings(page) == []
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator(".toast.problem")).to_contain_text("kept in this browser")
    page.context.unroute_all(behavior="wait")
    expect(page.locator("#save-state")).to_have_text("Saved")
    page.get_by_role("button", name="Hand in").click()
    expect(page.get_by_text("Feedback comes when your teacher releases it")).to_be_visible()

    release = f"Course.objects.filter(pk='{school.exam}').update(released_at=Now())"
    on_server(
        server, f"from django.db.models.functions import Now; from tutoring.models import Course; {release}"
    )
    page.reload()
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#marks .badge")).to_have_text(["100%", "100%", "50%", "100%", "100%"])
    expect(page.locator("#marks")).to_contain_text("this would be T1b, and the reference T1a")
    expect(page.locator("#score")).to_have_text("93%")
    page.get_by_role("button", name="Show on the slide").nth(2).click()
    expect(page.get_by_role("button", name="Show on the slide", pressed=True)).to_have_count(1)
    expect(page.get_by_label("Your path")).not_to_be_checked()
    assert serious_findings(page) == []
