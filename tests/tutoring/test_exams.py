"""What happens around an exam must neither lose an answer nor bend a score."""

from datetime import timedelta

import pytest
import shapely
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from slides.diagnoses.starting import IN_SITU, NEVUS
from tests.studies.running import add_case
from tests.tutoring import scene
from tests.tutoring.teaching import answer, call, course_of, trainee_in
from tutoring import attempts, exams, sight
from tutoring.teaching import building, joining
from tutoring.teaching.results import Results
from workspace.errors import UserError


@pytest.fixture
def exam(project):
    return course_of([add_case(project, name) for name in (IN_SITU, NEVUS)], mode="exam")


def test_a_drawing_that_cannot_be_marked_does_not_lose_the_rest_of_the_draft(exam, as_user):
    exercise, trainee = exam.exercises.first(), trainee_in(exam, "Ann")
    questions = scene.ask_everything(exercise, exercise.case.slides.get())
    attempt = attempts.start(exercise, trainee)
    replies = {
        str(questions["breslow"].pk): {"shapes": [scene.geojson(shapely.MultiLineString([scene.SURFACE]))]},
        str(questions["choice"].pk): {"choices": [1]},
    }
    draft = {"attempt": attempt.pk, "diagnosis": exercise.case.diagnosis_id, "answers": replies}
    said = call(as_user(trainee), "post", "api-drafts", exam, draft).json()["detail"]
    assert ("On breslow" in said, "The rest of your answer is saved" in said) == (True, True)
    exams.hand_in(trainee.enrolments.get())
    attempt.refresh_from_db()
    assert (attempt.credit, attempt.score) == (1, pytest.approx(3 / 7))


def test_an_exam_that_is_being_sat_cannot_be_closed_or_given_more_cases(exam, project):
    attempts.start(exam.exercises.first(), trainee_in(exam, "Ann"))
    with pytest.raises(UserError, match="cut them off"):
        building.change_course(exam, is_open=False)
    with pytest.raises(UserError, match="no case can be added"):
        building.add_cases(exam, [add_case(project).pk])
    building.release_feedback(exam)
    building.change_course(exam, is_open=False)


def test_extra_time_goes_past_the_due_date_and_can_be_given_to_anyone(exam, cast, as_user):
    building.change_course(exam, for_everyone=True, minutes=600, due_at=timezone.now() + timedelta(hours=1))
    assert "Give extra time" in call(as_user(cast.expert), "get", "course-results", exam).text
    joining.give_extra_time(joining.join(exam, cast.trainee), 15)
    attempts.start(exam.exercises.first(), cast.trainee)
    assert cast.trainee.enrolments.get().ends_at == exam.due_at + timedelta(minutes=15)


@pytest.mark.parametrize("end", [exams.hand_in, lambda place: building.release_feedback(place.course)])
def test_drafts_are_written_between_the_cases_that_are_scored(exam, monkeypatch, end):
    trainee, open_transactions = trainee_in(exam, "Ann"), []
    attempts.start(exam.exercises.first(), trainee)

    def conclude(attempt):
        open_transactions.append(len(connection.savepoint_ids))
        trainee.attempts.filter(pk=attempt.pk).update(
            draft={"diagnosis": str(attempt.exercise.case.diagnosis_id)}
        )
        attempts.conclude(attempt)

    monkeypatch.setattr(exams, "conclude", conclude)
    end(trainee.enrolments.get())
    assert open_transactions == [len(connection.savepoint_ids)] * 2
    assert [attempt.credit for attempt in trainee.attempts.all()] == [1, 1]


def test_a_case_that_was_not_on_a_trainees_paper_does_not_count_against_them(exam, project, cast, as_user):
    (first, second), trainee = exam.exercises.all(), trainee_in(exam, "Ann")
    exam.exercises.filter(pk=second.pk).update(withdrawn=True)
    answer(first, trainee, IN_SITU)
    exam.exercises.update(withdrawn=False)
    building.release_feedback(exam)
    assert Results(cast.expert, project, [exam]).standings[trainee.pk, exam.pk].score == 100
    assert "<strong>100%" in as_user(trainee).get(reverse("practice", args=[project.pk])).text


def test_a_trainee_is_told_no_score_of_half_their_paper(exam, project, as_user):
    (first, second), trainee = exam.exercises.all(), trainee_in(exam, "Ann")
    answer(first, trainee, IN_SITU)
    building.release_feedback(exam)
    client, url = as_user(trainee), reverse("practice", args=[project.pk])
    page = client.get(url).text
    assert ("<strong>50%" in page, "held back" in page) == (True, False)
    course_of([second.case], mode="exam")
    page = client.get(url).text
    assert ("Your score is held back" in page, "Some cases of your courses" in page) == (True, True)


def test_the_teacher_is_told_who_has_met_an_exams_case_by_any_way(exam, cast, as_user):
    case = exam.exercises.first().case
    building.change_course(exam, is_open=False)
    tried, shown, taught, _ = (trainee_in(exam, name) for name in "ABCD")
    attempts.start(course_of([case]).exercises.get(), tried)
    taught.attendances.create(case=case)
    for user in (tried, shown, cast.trainee):
        sight.show(user, case)
    assert "3 met it before" in call(as_user(cast.expert), "get", "course-cases", exam).text
