import csv
import io
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from slides.diagnoses.starting import IN_SITU, NEVUS, SEVERE, T1A
from studies import ordinary
from tests.studies.running import add_case
from tests.studies.test_tracks import batch, send
from tests.tutoring.teaching import answer, call, course_of, trainee_in
from tutoring import attempts

FORMULA = '=HYPERLINK("x")'


@pytest.fixture
def course(project, cast):
    """Ann is right twice. The other misses both, and then gets one right. The teacher previews."""
    course = course_of([add_case(project, name) for name in (IN_SITU, T1A, NEVUS)], title="+Atypia")
    first, second, _ = course.exercises.all()
    ann, other = trainee_in(course, "Ann"), trainee_in(course, FORMULA)
    for exercise, user, given in [
        *((first, ann, IN_SITU), (second, ann, T1A), (first, other, SEVERE), (second, other, IN_SITU)),
        *((second, other, T1A), (first, cast.expert, NEVUS)),
    ]:
        answer(exercise, user, given)
    return course


def test_only_trainees_first_answers_count(course, project, cast, as_user):
    found = call(as_user(cast.expert), "get", "api-dashboard", project).json()
    standings = [(each["trainee"], each["correct"], round(each["score"])) for each in found["standings"]]
    assert standings == [(FORMULA, 0, 17), ("Ann", 2, 67)]
    assert [(each["correct"], each["mistaken_for"]) for each in found["hardest"]] == [
        (1, IN_SITU),
        (1, SEVERE),
    ]
    in_situ, invasive = found["confusions"]["classes"]
    cells = {(each["reference"], each["answer"]): each["count"] for each in found["confusions"]["cells"]}
    assert cells == {(in_situ, in_situ): 2, (invasive, invasive): 1, (invasive, in_situ): 1}


def test_the_gradebook_marks_late_work_and_holds_no_formula(course, cast, as_user):
    course.due_at = timezone.now() - timedelta(microseconds=1)
    course.save()
    answer(course.exercises.last(), course.enrolments.get(user__username="Ann").user, NEVUS)
    response = call(as_user(cast.expert), "get", "api-gradebook", course)
    assert list(csv.reader(io.StringIO(b"".join(response).decode("utf-8-sig"))))[1:] == [
        [f"'{FORMULA}", "'+Atypia", "Overdue", "16.7", "2", "3", "0", "0", "0", "50.0", "0.0", ""],
        ["Ann", "'+Atypia", "Finished late", "100.0", "3", "3", "3", "0", "1", "100.0", "100.0", "100.0"],
    ]


def test_more_trainees_cases_and_courses_take_no_more_queries(course, project, cast, as_user):
    client = as_user(cast.expert)
    routes = dict.fromkeys(["teaching", "teaching-dashboard", "api-dashboard", "new-course"], project)
    routes |= dict.fromkeys(["course-cases", "course-results", "api-gradebook"], course)

    def queries(route):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(reverse(route, args=[routes[route].pk])).status_code == 200
        return len(captured)

    before = {route: queries(route) for route in routes}
    other = course_of([add_case(project, IN_SITU)])
    call(client, "post", "api-course-cases", course)
    for each in (course, other):
        answer(each.exercises.last(), trainee_in(each, "Third"), NEVUS)
    assert {route: queries(route) for route in routes} == before


def test_the_class_heatmap_is_of_first_answers_and_stands_beside_the_experts(project, cast, as_user):
    course = course_of([add_case(project, IN_SITU)])
    exercise, teacher = course.exercises.get(), as_user(cast.expert)
    slide, ann = exercise.case.slides.get(), trainee_in(course, "Ann")
    for user, seconds, given in [(ann, 4, NEVUS), (ann, 9, IN_SITU), (cast.admin, 8, IN_SITU)]:
        send(as_user(user), attempts.start(exercise, user).track, batch(slide, (0, 200), (seconds, 200)))
        answer(exercise, user, given)

    def seen(group="all"):
        found = teacher.get(reverse("api-class-heatmaps", args=[exercise.pk]), {"group": group}).json()
        return found["trainees"], found["experts"], found["heatmaps"]["peak_seconds"]

    assert [seen(), seen("wrong"), seen("right")] == [(1, 0, 4), (1, 0, 4), (0, 0, 0)]
    ordinary.set_tracking(project, True)
    send(teacher, slide, batch(slide, (0, 600), (6, 600)))
    assert seen() == (1, 1, 6)
