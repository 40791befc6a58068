from uuid import uuid4

import pytest
import shapely
from django.urls import reverse

from annotations import operations
from annotations.changes import Change
from tests.tutoring.teaching import call
from tutoring import attempts, courses
from workspace import accounts
from workspace.access import Action, allowed
from workspace.errors import UserError
from workspace.models import Role

ROI = shapely.geometry.mapping(shapely.box(123.25, 10, 300, 200))


@pytest.fixture
def exercise(slide, project, cast):
    slide.case.diagnosis = project.diagnoses.get(name="Melanoma in situ")
    slide.case.save()
    operations.apply(slide, cast.expert, uuid4(), [Change(uuid4(), None, {"kind": "roi", "geometry": ROI})])
    return courses.offer_case(slide.case, cast.expert)


def answer(client, attempt, name):
    body = {"diagnosis": attempt.project.diagnoses.get(name=name).pk}
    return client.post(reverse("api-answer", args=[attempt.pk]), body, "application/json")


def test_a_case_needs_a_diagnosis_before_it_is_taught(slide):
    with pytest.raises(UserError, match="reference diagnosis first"):
        courses.offer_case(slide.case, None)


def test_a_case_needs_a_slide_that_can_be_viewed_before_it_is_taught(exercise, project):
    project.slides.update(ready=False)
    with pytest.raises(UserError, match="no slide"):
        courses.offer_case(exercise.case, None)


def test_the_slide_opens_with_the_attempt_and_the_prediction_with_the_answer(exercise, slide, cast, as_user):
    def rights():
        actions = [Action.VIEW_SLIDE, Action.VIEW_PREDICTION, Action.VIEW_FINDINGS]
        return [allowed(cast.trainee, action, slide) for action in actions]

    assert rights() == [False, False, False]
    attempt = attempts.start(exercise, cast.trainee)
    assert rights() == [True, False, False]
    answer(as_user(cast.trainee), attempt, "Melanocytic nevus")
    assert rights() == [True, True, False]
    attempts.start(exercise, cast.trainee)
    assert rights() == [True, False, False]
    call(as_user(cast.expert), "patch", "api-exercise-content", exercise, {"withdrawn": True})
    assert rights() == [False, False, False]


def test_nothing_of_the_reveal_is_sent_before_the_answer(exercise, cast, as_user):
    client, attempt = as_user(cast.trainee), attempts.start(exercise, cast.trainee)
    url = reverse("attempt", args=[attempt.pk])
    before = client.get(url).text
    assert not any(secret in before for secret in ("123.25", "Doe", "selected"))
    assert before.count("Melanoma in situ") == before.count("Basal cell carcinoma")
    reveal = answer(client, attempt, "Melanoma in situ").json()["reveal"]
    assert (reveal["correct"], reveal["reference"]) == (True, "Melanoma in situ")
    assert "123.25" in client.get(url).text


def test_an_answer_is_final_and_keeps_its_reference(exercise, project, cast, as_user):
    client, attempt = as_user(cast.trainee), attempts.start(exercise, cast.trainee)
    answer(client, attempt, "Melanocytic nevus")
    assert "final" in answer(client, attempt, "Melanoma in situ").text
    project.cases.update(diagnosis=project.diagnoses.get(name="Melanocytic nevus"))
    assert answer(client, attempt, "Melanocytic nevus").json()["reveal"]["correct"] is False


def test_viewing_arrives_once_and_becomes_the_path(exercise, slide, cast, as_user):
    client, attempt = as_user(cast.trainee), attempts.start(exercise, cast.trainee)
    events = [[time, x, 50, 1000, 600, 0, 0, 1000, 1, 1] for time, x in [(0, 10), (2000, 20), (5000, 20)]]
    batch = {"id": uuid4(), "slide": slide.pk, "visit": 1, "events": events}
    for _ in range(2):
        client.post(reverse("api-track-events", args=[attempt.track_id]), batch, "application/json")
    answer(client, attempt, "Melanocytic nevus")
    path = client.get(reverse("attempt", args=[attempt.pk])).context["compared"]["path"]
    assert [(view["x"], view["seconds"], round(view["zoom"])) for view in path] == [(10, 2, 10), (20, 3, 10)]
    assert attempt.track.batches.count() == 1


def test_a_trainee_cannot_open_another_trainees_attempt(exercise, project, cast, as_user):
    other = accounts.find_or_create_user("other")
    accounts.set_role(project, other, Role.TRAINEE)
    attempt = attempts.start(exercise, cast.trainee)
    assert as_user(other).get(reverse("attempt", args=[attempt.pk])).status_code == 403
