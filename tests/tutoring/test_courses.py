import json
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from slides.diagnoses.starting import IN_SITU, NEVUS, T1A
from tests.annotations.readers import Expert
from tests.studies.running import BOX, add_case
from tests.test_bad_requests import ODD_VALUES
from tests.tutoring.teaching import answer, call, course_of, trainee_in
from tutoring import attempts
from tutoring.checklist import checklist
from tutoring.content import credit_for, regions_of
from tutoring.courses import courses_of, offer_case
from tutoring.sight import sight_of
from tutoring.teaching import building, joining
from workspace.models import User

LINE = {"type": "LineString", "coordinates": [[10, 10], [10, 500]]}


@pytest.fixture
def teacher(cast, as_user):
    return as_user(cast.expert)


@pytest.fixture
def exercise(project):
    return course_of([add_case(project, IN_SITU)]).exercises.get()


def test_a_title_is_enough_for_a_course_of_every_diagnosed_case(project, teacher):
    cases = [add_case(project, name) for name in (NEVUS, NEVUS, NEVUS, IN_SITU, T1A)]
    project.cases.filter(pk=cases[-1].pk).update(diagnosis=None)
    add_case(project, slides=0)

    def made(**body):
        return project.courses.get(
            pk=call(teacher, "post", "api-courses", project, {"title": "A", **body}).json()["id"]
        )

    course = made()
    assert (course.mode, course.is_open) == ("practice", True)
    assert {each.case for each in course.exercises.all()} == set(cases[:4])
    assert sorted(made(each=1).exercises.values_list("case__diagnosis__name", flat=True)) == [NEVUS, IN_SITU]
    assert made(q="in situ").exercises.get().case == cases[3]
    assert made(q="in situ", cases=[cases[0].pk]).exercises.get().case == cases[0]
    assert not made(mode="exam").is_open
    refused = call(
        teacher, "post", "api-courses", project, {"title": "A", "cases": [cases[0].pk, cases[-1].pk]}
    )
    assert "no reference" in refused.text
    assert (
        "in the course already"
        in call(teacher, "post", "api-course-cases", course, {"cases": [cases[0].pk]}).text
    )


def test_a_copy_has_all_the_content_and_none_of_the_people(exercise, project, teacher):
    slide, nevus = exercise.case.slides.get(), project.diagnoses.get(name=NEVUS)
    roi = Expert(slide, "drawer").draw("ROI", 0, 0, 50, 50)
    content = {
        "history": "A changing mole.",
        "low_power": True,
        "findings": [checklist(project).first().pk],
        "alternatives": [{"diagnosis": nevus.pk, "credit": 25}],
        "regions": [{"uid": roi, "note": "Look up.", "magnification": 20, "key": False}],
        "tour": [{"slide": slide.pk, "x": 1, "y": 2, "width": 300, "height": 200, "caption": "Here."}],
    }
    assert call(teacher, "patch", "api-exercise-content", exercise, content).status_code == 200
    for prompt in "ABCDE":
        call(
            teacher,
            "post",
            "api-questions",
            exercise,
            {"kind": "find", "prompt": prompt, "slide": slide.pk, "shapes": [BOX]},
        )
    course = exercise.course
    call(
        teacher, "patch", "api-course", course, {"due_at": timezone.now(), "for_everyone": True, "minutes": 7}
    )
    answer(exercise, trainee_in(course, "last year"), NEVUS)

    copy = project.courses.get(
        pk=call(teacher, "post", "api-copy-course", course, {"title": "Next"}).json()["id"]
    )
    assert (copy.is_open, copy.for_everyone, copy.due_at, copy.minutes) == (False, False, None, 7)
    twin = copy.exercises.get()
    assert (copy.enrolments.count(), twin.attempts.count()) == (0, 0)
    old, new = (call(teacher, "get", "api-exercise-content", each).json() for each in (exercise, twin))
    for each in (old, new, *old["questions"], *new["questions"]):
        del each["id"]
    assert new == old
    assert [each["prompt"] for each in new["questions"]] == list("ABCDE")
    assert regions_of(twin)[0][-3:] == ("Look up.", 20, False)
    assert (new["tour"][0]["caption"], len(new["findings"])) == ("Here.", 1)


def test_an_alternative_beats_the_credit_for_the_same_class(exercise, project, teacher):
    names = [IN_SITU, "Dysplastic nevus, severe atypia", NEVUS]
    right, near, far = (project.diagnoses.get(name=name) for name in names)
    assert [credit_for(exercise, each, right) for each in (right, near, far, None)] == [1, 0.5, 0, 0]
    alternatives = [{"diagnosis": near.pk, "credit": 100}, {"diagnosis": far.pk, "credit": 25}]
    call(teacher, "patch", "api-exercise-content", exercise, {"alternatives": alternatives})
    assert [credit_for(exercise, each, right) for each in (near, far)] == [1, 0.25]
    carcinoma, keratosis = project.diagnoses.filter(mpath_1="")[:2]
    assert credit_for(exercise, carcinoma, keratosis) == 0


@pytest.mark.parametrize(
    ("good", "bad", "problem"),
    [
        ({"kind": "diagnosis"}, {}, "already"),
        ({"kind": "find", "shapes": [BOX]}, {"shapes": [LINE]}, "drawn as areas"),
        ({"kind": "outline", "shapes": [BOX]}, {"tolerance": 70}, "at most 1"),
        ({"kind": "breslow", "value": 0.8, "shapes": [LINE]}, {"value": None}, "thickness"),
        ({"kind": "mitoses", "value": 0}, {"value": 1.5}, "whole number"),
        ({"kind": "choice", "choices": ["Yes", "No"], "correct": [1]}, {"correct": [2]}, "Tick"),
    ],
)
def test_each_kind_of_question_needs_a_key_that_can_be_met(exercise, teacher, good, bad, problem):
    good = {"prompt": "Well?", "slide": exercise.case.slides.get().pk, **good}
    assert call(teacher, "post", "api-questions", exercise, good).status_code == 201
    assert problem in call(teacher, "post", "api-questions", exercise, good | bad).json()["detail"]
    assert exercise.questions.count() == 1


def test_clicked_mitoses_count_in_their_hot_spot_as_a_trainees_do(exercise, teacher):
    exercise.case.slides.update(mpp_x=10, mpp_y=10)
    points = [{"type": "Point", "coordinates": [x, x]} for x in (10, 20, 790)]
    question = {"kind": "mitoses", "prompt": "?", "slide": exercise.case.slides.get().pk, "shapes": points}
    assert call(teacher, "post", "api-questions", exercise, question | {"value": 3}).json()["value"] == 2


def test_content_cannot_name_another_cases_slide_or_another_projects_lists(exercise, project, cast, teacher):
    slide, elsewhere = add_case(project).slides.get(), cast.outsider.memberships.get().project
    for content in (
        {"tour": [{"slide": slide.pk, "x": 1, "y": 1, "width": 9, "height": 9}]},
        {"findings": [checklist(elsewhere).first().pk]},
        {"alternatives": [{"diagnosis": elsewhere.diagnoses.first().pk, "credit": 50}]},
    ):
        assert call(teacher, "patch", "api-exercise-content", exercise, content).status_code == 400
    question = {"kind": "find", "prompt": "Where?", "slide": slide.pk, "shapes": [BOX]}
    assert call(teacher, "post", "api-questions", exercise, question).status_code == 400


def test_odd_json_in_any_field_is_never_a_server_error(exercise, project, teacher):
    slide = exercise.case.slides.get().pk
    stop = {"slide": slide, "x": "ODD", "y": 1, "width": 9, "height": 9}
    question = {
        "kind": "breslow",
        "prompt": "?",
        "slide": slide,
        "value": 1,
        "tolerance": 1,
        "shapes": [LINE],
    }
    course = {"title": "A", "due_at": None, "minutes": 1, "cases": [exercise.case_id], "each": 1, "q": ""}
    sent = [
        ("patch", "api-exercise-content", exercise, body) for body in ({"tour": [stop]}, {"history": "ODD"})
    ]
    sent += [("post", "api-questions", exercise, question | {name: "ODD"}) for name in question]
    sent += [("post", "api-questions", exercise, question | {"shapes": ["ODD"]})]
    sent += [("post", "api-courses", project, course | {name: "ODD"}) for name in course]
    for method, route, target, body in sent:
        for odd in ODD_VALUES:
            text = json.dumps(body, default=str).replace('"ODD"', odd)
            assert call(teacher, method, route, target, text).status_code < 500


def test_the_checklist_keeps_groups_together_and_a_retired_finding_is_no_longer_key(
    exercise, project, teacher
):
    added = call(teacher, "post", "api-checklist", project, {"group": "Silhouette", "name": "Wedge shape"})
    listed = call(teacher, "get", "api-checklist", project).json()
    assert [each["group"] for each in listed[2:5]] == ["Silhouette", "Silhouette", "Epidermis"]
    assert listed[3] == added.json()
    assert (
        call(teacher, "post", "api-checklist", project, {"group": "A", "name": "wedge shape"}).status_code
        == 400
    )
    finding = project.findings.get(name="Wedge shape")
    exercise.findings.add(finding)
    call(teacher, "patch", "api-finding", finding, {"retired": True})
    assert (finding in checklist(project), exercise.findings.count()) == (False, 0)


def test_one_link_lets_a_class_join_until_it_is_renewed_or_the_course_closes(
    exercise, project, cast, teacher, as_user
):
    course = exercise.course
    link = joining.link_path(course)
    account = {"username": "New", "password1": "rete ridges 42", "password2": "rete ridges 42"}
    assert Client().post(link, account).url == reverse("practice", args=[project.pk])
    assert course not in courses_of(cast.trainee, project)
    for user in (cast.trainee, cast.reader, cast.expert):
        as_user(user).post(link)
    assert {place.user.username for place in course.enrolments.all()} == {"New", "trainee", "reader"}
    assert course in courses_of(User.objects.get(username="New"), project)
    assert cast.expert.memberships.get().role == "expert"

    renewed = call(teacher, "post", "api-course-link", course).json()["link"]
    assert [Client().get(each).status_code for each in (link, renewed)] == [404, 200]
    call(teacher, "patch", "api-course", course, {"is_open": False})
    assert Client().get(renewed).status_code == 404


def test_a_trainee_who_is_taken_off_a_course_loses_its_slides(exercise, teacher):
    trainee = trainee_in(exercise.course, "leaver")
    answer(exercise, trainee, NEVUS)
    assert sight_of(trainee, exercise.case_id).reference
    call(teacher, "delete", "api-enrolment", trainee.enrolments.get())
    assert not any(sight_of(trainee, exercise.case_id))


def test_trainees_work_keeps_a_course_from_changing_mode_or_going_and_a_preview_does_not(
    exercise, cast, teacher
):
    course = exercise.course
    answer(exercise, cast.expert, NEVUS)
    assert call(teacher, "patch", "api-course", course, {"mode": "study"}).status_code == 200
    answer(exercise, trainee_in(course, "keen"), NEVUS)
    assert call(teacher, "patch", "api-course", course, {"mode": "exam"}).status_code == 400
    assert call(teacher, "delete", "api-course", course).status_code == 400
    assert call(teacher, "delete", "api-exercise-content", exercise).status_code == 400
    assert exercise.attempts.count() == 1


def test_extra_time_moves_a_running_clock_and_the_release_stops_it(project, teacher):
    exam = course_of([add_case(project)], mode="exam", minutes=20)
    trainee = trainee_in(exam, "slow")
    attempt, place = attempts.start(exam.exercises.get(), trainee), trainee.enrolments.get()
    call(teacher, "patch", "api-enrolment", place, {"extra_minutes": 5})
    place.refresh_from_db()
    assert place.ends_at - place.started_at == timedelta(minutes=25)
    assert call(teacher, "delete", "api-enrolment", place).status_code == 400
    call(teacher, "post", "api-release-feedback", exam)
    place.refresh_from_db()
    attempt.refresh_from_db()
    assert (place.sitting, attempt.score) == (False, 0)


def test_an_offered_case_takes_no_number_that_another_has(project, cast):
    first, _ = (offer_case(add_case(project), cast.expert) for _ in range(2))
    building.remove_exercise(first)
    assert offer_case(add_case(project), cast.expert).number == 3
