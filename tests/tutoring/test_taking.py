from datetime import timedelta
from uuid import uuid4

import pytest
import shapely
from django.urls import reverse
from django.utils import timezone

from tests.inference.findings import leaning, store_finding, store_version
from tests.studies.running import add_case
from tests.tutoring import scene
from tutoring import attempts, exams, look_alikes
from tutoring.models import Enrolment
from workspace import accounts
from workspace.jobs.recovery import chores


@pytest.fixture
def slide(project):
    return add_case(project).slides.get()


@pytest.fixture
def post(cast, as_user):
    client = as_user(cast.trainee)
    return lambda name, target, **body: client.post(reverse(name, args=[target.pk]), body, "application/json")


def named(project, name):
    return project.diagnoses.get(name=name).pk


@pytest.fixture
def end_in(monkeypatch):
    """Stops the clock so many seconds before the exam's end."""

    def stop(seconds):
        now = Enrolment.objects.get().ends_at - timedelta(seconds=seconds)
        monkeypatch.setattr(timezone, "now", lambda: now)

    return stop


def test_an_exam_that_runs_out_is_scored_from_the_drafts_that_came_in_time(
    project, slide, cast, post, end_in
):
    exercise = scene.set_scene(slide, "exam", add_case(project).slides.get())
    attempt = attempts.start(exercise, cast.trainee)

    def draft(name, made):
        return post(
            "api-drafts", exercise.course, attempt=attempt.pk, diagnosis=named(project, name), made=made
        )

    draft(scene.IN_SITU, 1)
    end_in(-1)
    assert draft(scene.REFERENCE, 3).status_code == draft(scene.NEVUS, 2).status_code == 204
    end_in(-60)
    assert "exam is over" in draft(scene.NEVUS, 4).text
    assert post("api-answer", attempt, diagnosis=named(project, scene.NEVUS)).status_code == 400
    assert exams.settle in chores
    exams.settle()
    assert sorted(project.attempts.values_list("score", "error")) == [(0, "unknown"), (1, "")]
    again = post("api-start-attempt", exercise).json()
    assert (again["id"], again["reveal"], again["slides"]) == (str(attempt.pk), None, [])


def test_an_exam_ends_when_it_is_due_gives_no_help_and_is_shuffled_for_each(project, slide, cast, post):
    exercise = scene.set_scene(slide, "exam", *(add_case(project).slides.get() for _ in range(11)))
    project.courses.update(due_at=timezone.now() + timedelta(minutes=5))
    begun = post("api-start-attempt", exercise).json()
    assert 0 < begun["seconds_left"] <= 300
    assert (begun["regions"], begun["tour"], begun["overlays"]) == ([], [], False)
    assert "only in practice" in post("api-hint", exercise.attempts.get(), slide=slide.pk).text
    attempts.start(exercise, cast.expert)
    one, other = map(exams.paper, Enrolment.objects.all())
    assert set(one) == set(other)
    assert other != one == exams.paper(Enrolment.objects.all()[0])


def test_alternatives_and_points_make_the_score(project, slide, cast, post):
    exercise = scene.set_scene(slide, "practice")
    questions = scene.ask_everything(exercise, slide)
    exercise.alternatives.create(diagnosis_id=named(project, scene.IN_SITU), credit=25)
    attempt = attempts.start(exercise, cast.trainee)
    replies = {str(questions["choice"].pk): {"choices": [1]}, str(uuid4()): {}}
    reveal = post("api-answer", attempt, diagnosis=named(project, scene.IN_SITU), answers=replies).json()[
        "reveal"
    ]
    assert (reveal["credit"], reveal["score"]) == (0.25, pytest.approx(1.5 / 7))


@pytest.mark.parametrize(
    ("kind", "shapes", "words"),
    [
        ("outline", [scene.geojson(shapely.Point(1, 1))], "with a Polygon"),
        ("outline", [scene.geojson(scene.ROI.buffer(999, quad_segs=6000))], "simpler"),
        ("find", [scene.geojson(shapely.Point(1, 1))] * 2, "one answer"),
        ("breslow", [scene.geojson(shapely.MultiLineString([scene.SURFACE]))], "Measure it again"),
        ("mitoses", [{"type": "Point"}], "do not form"),
    ],
)
def test_an_unusable_reply_is_refused_and_nothing_is_final(project, slide, cast, post, kind, shapes, words):
    exercise = scene.set_scene(slide, "practice")
    replies = {str(scene.ask_everything(exercise, slide)[kind].pk): {"shapes": shapes}}
    attempt = attempts.start(exercise, cast.trainee)
    assert words in post("api-answer", attempt, diagnosis=named(project, scene.NEVUS), answers=replies).text
    assert exercise.attempts.get().answered_at is None


def test_practice_and_its_debrief_need_no_model_roi_or_expert(project, slide, cast, post, as_user):
    attempt = attempts.start(scene.teach(slide, "practice"), cast.trainee)
    levels = [post("api-hint", attempt, slide=slide.pk).json()["level"] for _ in range(3)]
    post("api-answer", attempt, diagnosis=named(project, scene.IN_SITU))
    attempt.refresh_from_db()
    assert (levels, len(attempt.hints)) == ([1, 2, 2], 2)
    for who, name in [(cast.trainee, "attempt"), (cast.expert, "review-attempt")]:
        assert "Cannot tell" in as_user(who).get(reverse(name, args=[attempt.pk])).text


def test_a_draft_cannot_be_written_into_anothers_attempt(project, slide, post):
    exercise = scene.teach(slide, "practice")
    other = attempts.start(exercise, accounts.find_or_create_user("other"))
    assert post("api-drafts", exercise.course, attempt=other.pk, confidence=1).status_code == 400


def test_a_look_alike_is_the_models_closest_and_never_from_an_exam_or_a_study(project, cast, post, as_user):
    own, examined, studied, far, near = (
        add_case(project, name).slides.get() for name in [scene.REFERENCE, *[scene.IN_SITU] * 4]
    )
    attempt = attempts.start(scene.teach(own, "practice", examined, studied, far, near), cast.trainee)
    scene.teach(examined, "exam")
    # An exam that is still being written holds nothing back.
    project.courses.filter(pk=scene.teach(far, "exam").course_id).update(is_open=False)
    study = project.studies.create(title="Open", opened_at=timezone.now())
    study.cases.create(project=project, case=studied.case, number=1)
    assert post("look-alike", attempt).status_code == 400
    attempts.answer(attempt, far.case.diagnosis_id, 1)
    assert look_alikes.candidates(attempt) == ([far.case, near.case], True)
    version = store_version(project)
    for each, embedding in [(own, (1, 0)), (examined, (1, 0)), (far, (0, 1)), (near, (2, 1))]:
        store_finding(version, each, leaning("MIS"), embedding=embedding)
    post("look-alike", attempt)
    attempt.refresh_from_db()
    assert look_alikes.shown_look_alike(attempt) == near.case
    page = as_user(cast.trainee).get(reverse("attempt", args=[attempt.pk]), {"beside": "look-alike"}).text
    assert (str(near.pk) in page, near.name in page, "The model predicts" in page) == (True, False, True)
    scene.teach(near, "exam")
    assert look_alikes.shown_look_alike(attempt) is None
