"""A trainee tries every way to a case that is in a study course, a practice course and an exam at once."""

import re
from functools import cache
from itertools import product
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.http import Http404
from django.urls import get_resolver
from django.utils import timezone
from websockets.sync.client import connect

from annotations.cells import Cell, save_cell_set
from annotations.exporting import SUFFIXES
from annotations.shapes import expert_marks, standing_shapes
from slides.diagnoses.starting import IN_SITU, NEVUS, T1A
from slides.tiles.layers import LAYER_KINDS
from tests.annotations.readers import Expert
from tests.inference.stored_predictions import store_prediction
from tests.live import eventually
from tests.studies.running import BOX, add_case
from tests.test_access import can_connect, patterns, url_of
from tests.tutoring.teaching import answer, call, course_of, trainee_in
from tutoring import attempts, exams, sight, tissue
from tutoring.checklist import checklist
from tutoring.classroom import leading
from tutoring.models import Attempt, Question
from tutoring.teaching import building, joining
from workspace.access import Action, allowed

# An ROI's corner, a key's corner, and what teachers wrote. Each shows somewhere once its time has come.
SECRETS = ["123.25", "77.75", "secret-note", "secret-caption", "secret-point", "secret-explanation"]
NEVER = ["the-other-trainee", "Doe", "workbench-note"]
KEY = {"type": "Polygon", "coordinates": [[[77.75, 9], [200, 9], [200, 99], [77.75, 9]]]}
NOISE = re.compile(r'(token" value|data-made-at)="[^"]+"|"seconds_left": ?[\d.]+|>(now|[^<>]* ago)<')
# A request may make rows, whose ids differ each time.
ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")


@pytest.fixture
def lab(project, slide, cast, as_user):
    """The trainee has met the case in every way that there is. The exam is not open yet."""
    case, trainee = slide.case, cast.trainee
    case.diagnosis = project.diagnoses.get(name=IN_SITU)
    case.save()
    roi = Expert(slide, "drawer").draw("ROI", 123.25, 10, 300, 200, note="workbench-note")
    layer = store_prediction(slide)
    project.model_versions.update(current=True)
    checklist(project)
    study = course_of([case], mode="study")
    study.exercises.update(
        roi_notes={str(roi): {"note": "secret-note"}},
        tour=[
            {
                "slide": str(slide.pk),
                "x": 5,
                "y": 5,
                "width": 9,
                "height": 9,
                "seconds": 1,
                "caption": "secret-caption",
            }
        ],
        teaching_point="secret-point",
    )
    asked = {"project": project, "prompt": "Well?", "explanation": "secret-explanation"}
    study.exercises.get().questions.create(kind="find", slide=slide, shapes=[KEY], **asked)
    study.exercises.get().questions.create(kind="choice", choices=["A", "B"], correct=[0], **asked)
    practice, exam = course_of([case]), course_of([case], mode="exam", is_open=False)
    courses = [study, practice, exam]
    other = trainee_in(study, "the-other-trainee")
    for course in courses:
        joining.join(course, trainee)
        joining.join(course, other)
    for course in (study, practice):
        answer(course.exercises.get(), other, T1A)
        answer(course.exercises.get(), trainee, NEVUS)
    attempts.start(study.exercises.get(), trainee)
    sight.show(trainee, case)
    classroom = leading.start(study, cast.expert)
    leading.ask(classroom, "point")
    leading.reveal(classroom)
    save_cell_set(slide, [Cell(1, 1, "Nucleus")], name="Cells")
    return SimpleNamespace(
        project=project, slide=slide, trainee=trainee, other=other, client=as_user(trainee), layer=layer,
        practice=practice, exam=exam,
    )  # fmt: skip


def every_request(user, refused_too):
    """Each route by each method, with each row that its guard can fetch. One row stands for a long list."""
    permitted = cache(lambda action, row: allowed(user, action, row))
    rows = cache(lambda model: every if len(every := list(model.objects.all())) < 12 else every[:1])
    queries = {"api-export-annotations": [f"?format={each}" for each in SUFFIXES]}
    queries["attempt"] = ["", "?beside=look-alike"]
    for pattern in patterns(get_resolver()):
        if "pk" in pattern.pattern.converters:
            view = getattr(pattern.callback, "cls", pattern.callback)
            for (method, action), row in product(view.actions.items(), rows(view.model)):
                if permitted(action, row) or (refused_too and method == "GET"):
                    url = url_of(pattern.name, row.pk)
                    yield from ((method, url + query) for query in queries.get(pattern.name, [""]))


def walk(lab, refused_too=False):
    """What each request gives. Nothing that it changes is kept."""
    found = {}
    for method, url in every_request(lab.trainee, refused_too):
        with transaction.atomic():
            response = lab.client.generic(method, url)
            if response.status_code == 302:
                response = lab.client.get(response.url)
            transaction.set_rollback(True)
        assert response.status_code < 500, url
        found[method, url] = NOISE.sub("", b"".join(response).decode(errors="replace"))
    return found


def differences(before, after):
    assert before.keys() == after.keys()

    def lines(key, found):
        return set((found[key] if key[0] == "GET" else ID.sub("", found[key])).splitlines())

    return {key: changed for key in before if (changed := lines(key, before) ^ lines(key, after))}


def told(found, lab):
    overlay = lab.layer.removeprefix("prediction-")
    words = {word: word for word in (*SECRETS, *NEVER)} | {overlay: "overlay"}
    return {name for word, name in words.items() for text in found.values() if word in text}


def open_layers(lab):
    """The tile server asks the access rule for just this."""
    return {prefix for prefix, kind in LAYER_KINDS.items() if allowed(lab.trainee, kind.action, lab.slide)}


def change_the_answers(lab):
    """Everything that the trainee must not be able to tell apart, including others' work."""
    nevus = lab.project.diagnoses.get(name=NEVUS)
    lab.project.cases.update(diagnosis=nevus)
    Attempt.objects.exclude(answered_at=None).update(reference=nevus, credit=1, score=1, error="")
    Question.objects.filter(kind="choice").update(correct=[1])
    for exercise in lab.project.exercises.all():
        exercise.findings.add(checklist(lab.project).first())


def test_an_open_exam_shuts_every_other_way_to_its_case_until_the_release(lab):
    assert open_layers(lab) == {"prediction", "tissue"}
    building.change_course(lab.exam, is_open=True)
    assert (told(walk(lab), lab), open_layers(lab)) == (set(), set())
    assert not allowed(lab.trainee, Action.VIEW_SLIDE, lab.slide)

    exercise = lab.exam.exercises.get()
    attempts.start(exercise, lab.trainee)
    answer(exercise, lab.other, T1A)
    assert (told(walk(lab, refused_too=True), lab), open_layers(lab)) == (set(), set())
    assert allowed(lab.trainee, Action.VIEW_SLIDE, lab.slide)

    answer(exercise, lab.trainee, NEVUS)
    exams.hand_in(lab.exam.enrolments.get(user=lab.trainee))
    # Past its date, an exam still holds back what those who sat it were asked.
    lab.project.courses.filter(pk=lab.exam.pk).update(due_at=timezone.now())
    before = walk(lab)
    change_the_answers(lab)
    assert differences(before, walk(lab)) == {}
    assert (told(before, lab), open_layers(lab)) == (set(), set())
    assert not allowed(lab.trainee, Action.VIEW_SLIDE, lab.slide)

    building.release_feedback(lab.exam)
    assert told(walk(lab), lab) == {*SECRETS, "overlay"}


def test_practice_gives_nothing_before_the_answer_but_the_tissue_that_a_hint_opens(lab):
    newcomer = trainee_in(lab.practice, "newcomer")
    lab.client.force_login(newcomer)
    lab.trainee, attempt = newcomer, attempts.start(lab.practice.exercises.get(), newcomer)
    before = walk(lab)
    change_the_answers(lab)
    assert differences(before, walk(lab)) == {}
    assert (told(before, lab), open_layers(lab)) == (set(), set())

    Attempt.objects.filter(pk=attempt.pk).update(tissue_shown=True)
    assert open_layers(lab) == {"tissue"}
    key = lab.layer.removeprefix("prediction-")
    assert tissue.open_layer(lab.slide, key).width
    lab.project.model_versions.update(kind="diagnosis")
    with pytest.raises(Http404):
        tissue.open_layer(lab.slide, key)


def test_an_exam_hides_its_case_also_from_a_trainee_who_has_not_joined_it_yet(project):
    case = add_case(project)
    study = course_of([case], mode="study")
    trainee = trainee_in(study, "early")
    attempts.start(study.exercises.get(), trainee)
    exam = course_of([case], mode="exam")
    assert not any(sight.sight_of(trainee, case.pk))
    building.change_course(exam, due_at=timezone.now())
    assert sight.sight_of(trainee, case.pk).notes


def test_what_a_trainee_draws_is_no_shape_and_trains_nothing(lab):
    exercise, shapes = lab.practice.exercises.get(), list(standing_shapes())
    question = exercise.questions.create(project=lab.project, kind="outline", slide=lab.slide, shapes=[KEY])
    attempt = attempts.start(exercise, lab.trainee)
    body = {"diagnosis": lab.slide.case.diagnosis_id, "answers": {str(question.pk): {"shapes": [BOX]}}}
    assert call(lab.client, "post", "api-answer", attempt, body).json()["reveal"]["answers"]
    assert call(lab.client, "post", "api-operations", lab.slide).status_code == 403
    assert (list(standing_shapes()), list(expert_marks(lab.project))) == (shapes, [])


def test_a_real_server_gives_an_examinee_the_pixels_and_no_layer_or_socket(server, synthetic):
    from skinapp.asgi import socket_routes

    tokens = {role: server.add_user(f"leak-{role}", "Leaks", role)["token"] for role in ("expert", "trainee")}
    teacher, trainee = (server.client(token) for token in tokens.values())
    [slide] = server.command("import_slides", synthetic.path, "--project", "Leaks")
    project, case = (
        teacher.get("/api/projects/").json()[0]["id"],
        teacher.get(f"/api/slides/{slide['id']}/").json()["case"],
    )
    diagnosis = teacher.get(f"/api/projects/{project}/diagnoses/").json()[0]["id"]
    teacher.patch(f"/api/cases/{case}/", json={"diagnosis": diagnosis})
    for mode in ("study", "exam"):
        settings = {"title": mode, "mode": mode, "for_everyone": True, "is_open": True}
        course = teacher.post(f"/api/projects/{project}/courses/", json=settings).json()["id"]
        [exercise] = teacher.get(f"/api/courses/{course}/cases/").json()
        trainee.post(f"/api/exercises/{exercise['id']}/attempts/").raise_for_status()
        if mode == "study":
            classroom = teacher.post(f"/api/courses/{course}/classes/").json()["id"]
            teacher.post(f"/api/classes/{classroom}/poll/", json={"asks": "diagnosis"}).raise_for_status()
            teacher.post(f"/api/classes/{classroom}/reveal/").raise_for_status()

    def class_state():
        url = f"{server.url.replace('http', 'ws', 1)}/ws/classes/{classroom}/"
        with connect(url, additional_headers={"Authorization": f"Token {tokens['trainee']}"}) as socket:
            return socket.recv(timeout=30)

    def refused():
        layers = {prefix: f"/tiles/{slide['id']}/{prefix}-{case}_files/0/0_0.png" for prefix in LAYER_KINDS}
        return {prefix for prefix, url in layers.items() if trainee.get(url).status_code == 403}

    assert trainee.get(f"/tiles/{slide['id']}/image_files/9/0_0.jpeg").status_code == 200
    assert refused() == set(LAYER_KINDS)
    for route in socket_routes:
        for pk in (project, slide["id"], case, course):
            assert not can_connect(
                f"{server.url}/{str(route.pattern).replace('<uuid:pk>', pk)}", tokens["trainee"]
            )
    assert slide["id"] not in class_state()
    teacher.post(f"/api/courses/{course}/release/")
    eventually(lambda: slide["id"] in class_state())
    assert refused() == set(LAYER_KINDS) - {"prediction", "tissue"}
