import json
from uuid import uuid4

import pytest
import shapely
from playwright.sync_api import expect
from websockets.sync.client import connect

from slides.diagnoses.starting import IN_SITU, NEVUS
from tests.browser.axe import serious_findings
from tests.browser.gestures import drag
from tests.slides.slide_files import picture, write_tiled
from tests.tutoring.classes import start_class

TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True}


@pytest.fixture
def lesson(server, lab, tmp_path):
    """`lab`, with two `slides` and a `trainee`. The first slide has an ROI at its centre."""
    paths = [write_tiled(tmp_path / f"{seed}.tif", picture(720, 480, seed)) for seed in (1, 2)]
    lab.slides = [each["id"] for each in server.command("import_slides", *paths, "--project", lab.name)]
    roi = {"kind": "roi", "geometry": shapely.box(300, 200, 420, 280).__geo_interface__}
    operation = {"id": str(uuid4()), "changes": [{"shape": str(uuid4()), "state": roi}]}
    lab.api.post(f"/api/slides/{lab.slides[0]}/operations/", json=operation).raise_for_status()
    lab.trainee = server.add_user(f"trainee-{lab.name}", lab.name, "trainee")
    lab.classroom = start_class(lab.api, lab.id, *lab.slides)
    return lab


def zoom_of(teacher, trainee, objective):
    """What shows the teacher's whole field in the trainee's window."""
    led, own = (page.locator("#stage").bounding_box() for page in (teacher, trainee))
    share = min(own["width"] / led["width"], own["height"] / led["height"])
    return f"{objective * share:.0f}\N{MULTIPLICATION SIGN}"


def test_a_trainee_follows_breaks_away_answers_and_goes_on_to_practise(server, lesson, new_page):
    teacher = lesson.page
    teacher.goto(f"{server.url}/classes/{lesson.classroom['id']}/")
    teacher.get_by_role("button", name="40\N{MULTIPLICATION SIGN}").click()
    expect(teacher.locator("#zoom")).to_have_text("40\N{MULTIPLICATION SIGN}")

    trainee = new_page(lesson.trainee["sign_in_url"], **TABLET)
    trainee.goto(f"{server.url}/projects/{lesson.id}/practice/")
    trainee.get_by_role("button", name="Join the class").click()
    expect(trainee.locator("#stage")).to_be_visible()
    expect(trainee.locator("#zoom")).to_have_text(zoom_of(teacher, trainee, 40))
    expect(teacher.locator("#counts")).to_have_text("1 here, 1 following")

    drag(trainee, (200, 500), (300, 600))
    expect(teacher.locator("#counts")).to_have_text("1 here, 0 following")
    teacher.get_by_role("button", name="Flip", include_hidden=True).dispatch_event("click")
    teacher.get_by_role("button", name="Point to it").click()
    expect(teacher.locator("#answered")).to_have_text("0 of 1 answered")
    trainee.get_by_role("button", name="Rejoin the teacher").click()
    expect(teacher.locator("#counts")).to_have_text("1 here, 1 following")
    trainee.get_by_role("button", name="Point to the middle of my view").click()
    expect(teacher.locator("#answered")).to_have_text("1 of 1 answered")
    assert serious_findings(teacher) == []
    teacher.get_by_role("button", name="Reveal all answers").click()
    for page in (teacher, trainee):
        expect(page.locator("#poll")).to_contain_text("1 of 1 pointed inside")

    teacher.get_by_role("button", name="Next slide").click()
    expect(trainee.locator(f"[data-slide='{lesson.slides[1]}']")).to_be_visible()
    teacher.get_by_role("button", name="A diagnosis").click()
    trainee.get_by_label("Your answer").select_option(NEVUS)
    expect(trainee.locator("#poll")).to_contain_text("Answer sent")
    trainee.reload()
    expect(trainee.get_by_label("Your answer")).to_have_value(NEVUS)
    teacher.get_by_role("button", name="Reveal all answers").click()
    expect(trainee.locator(".tally li")).to_have_text([f"{NEVUS} Yours1", f"{IN_SITU} Reference0"])
    assert serious_findings(trainee) == []

    teacher.on("dialog", lambda dialog: dialog.accept())
    teacher.get_by_role("button", name="End the class").click()
    expect(trainee.locator("#curtain")).to_have_text("The class has ended.")

    api = server.client(lesson.trainee["token"])
    attempt = api.post(f"/api/projects/{lesson.id}/next-case/").json()["attempt"]
    diagnosis = lesson.api.get(f"/api/projects/{lesson.id}/diagnoses/").json()[0]["id"]
    api.post(
        f"/api/attempts/{attempt}/answer/", json={"diagnosis": diagnosis, "confidence": 4}
    ).raise_for_status()
    trainee.goto(f"{server.url}/projects/{lesson.id}/progress/")
    expect(trainee.get_by_role("img", name="Confidence against correctness")).to_contain_text("0 of 1")
    assert serious_findings(trainee) == []
    trainee.get_by_role("button", name="Next case").click()
    trainee.wait_for_url("**/attempts/*/")
    assert attempt not in trainee.url


def test_only_the_teachers_view_of_the_current_slide_is_passed_on(server, lesson):
    url = f"{server.url.replace('http', 'ws', 1)}/ws/classes/{lesson.classroom['id']}/"

    def join(authorization):
        return connect(url, additional_headers={"Authorization": authorization})

    def next_of(socket, kind):
        while (message := json.loads(socket.recv(30)))["type"] != kind:
            pass
        return message

    def lead(socket, slide, x):
        socket.send(json.dumps({"slide": slide, "view": [x, 1, 100, 100, 0, 0], "pointer": []}))

    first, second = lesson.slides
    pupil = f"Token {lesson.trainee['token']}"
    with join(lesson.api.headers["Authorization"]) as teacher, join(pupil) as one, join(pupil) as other:
        for socket in (teacher, one, other):
            next_of(socket, "scene")
        lead(other, first, 1)
        # Its messages are handled in order, so the count shows that the view has been dealt with.
        for socket in (one, other):
            socket.send('{"following":false}')
        while (counts := next_of(teacher, "counts"))["following"] or not counts["present"]:
            pass
        teacher.send("[[[")
        lead(teacher, second, 2)
        lead(teacher, first, 3)
        assert next_of(one, "view")["view"][0] == 3
        with join(pupil) as latecomer:
            assert next_of(latecomer, "view")["view"][0] == 3
