from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import scipy
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from slides.diagnoses.starting import IN_SITU, NEVUS, T1A
from tests.studies.running import add_case
from tutoring import attempts, courses, sight
from tutoring.adapting.history import released_attempts
from tutoring.adapting.next_case import start_next
from tutoring.adapting.progress import progress, share
from tutoring.adapting.schedule import MAX_ODDS, Candidate, Result, chances, confusions, needs
from tutoring.checklist import checklist

NOW = datetime(2027, 3, 1, tzinfo=UTC)
ONE_EACH = [Candidate(name, name) for name in "ABC"]


def ago(days):
    return NOW - timedelta(days=days)


def right(name, days, **rest):
    return Result(ago(days), name, name, True, **rest)


def test_a_class_that_is_known_comes_back_later_each_time():
    once, often = [right("A", 1)], [right("A", days) for days in (30, 10, 1)]
    assert 0 < needs(often, NOW)["A"] < needs(once, NOW)["A"] < 1
    assert needs(often, NOW + timedelta(days=999))["A"] == needs([], NOW)["A"] == 1


def test_a_lucky_guess_or_a_hint_does_not_count_as_knowing():
    sure, guessed, helped = (
        [right("A", 1, **how)] for how in ({"confidence": 4}, {"confidence": 1}, {"aided": True})
    )
    assert needs(sure, NOW)["A"] < needs(guessed, NOW)["A"] == needs(helped, NOW)["A"]


def test_a_confusion_favours_both_of_its_classes_and_fades():
    mixed = [Result(ago(1), "A", "B", False)]
    weights = chances(ONE_EACH, mixed, NOW)
    assert weights["A"] == weights["B"] > weights["C"]
    assert confusions([*mixed, right("A", 0)])["A"] < confusions(mixed)["A"]


def test_a_case_with_a_missed_finding_is_favoured_within_its_class():
    result = right("A", 0.1, findings_seen=frozenset([1]), findings_missed=frozenset([2]))
    weights = chances([Candidate(key, "A", frozenset([key])) for key in (1, 2)], [result], NOW)
    assert weights[2] > weights[1]


def test_unseen_cases_come_first_unless_a_due_class_has_run_out_of_them():
    cases = [
        Candidate("new", "A"),
        Candidate("old A", "A", seen_at=ago(9)),
        Candidate("old B", "B", seen_at=ago(2)),
    ]
    assert set(chances(cases, [right("B", 2, confidence=4)], NOW)) == {"new"}
    assert set(chances(cases, [Result(ago(2), "B", "A", False)], NOW)) == {"new", "old B"}
    all_seen = [Candidate(days, "A", seen_at=ago(days)) for days in (0, 1, 2)]
    assert set(chances(all_seen, [], NOW)) == {1, 2}


@given(
    st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from(["A", "B", "C", ""])), max_size=30),
    st.lists(st.sampled_from("ABC"), min_size=1, max_size=20),
)
def test_no_history_makes_a_class_so_likely_that_the_draw_is_a_hint(answers, stock):
    results = [Result(ago(30 - day), *pair, pair[0] == pair[1]) for day, pair in enumerate(answers)]
    shares = Counter()
    for key, weight in chances([Candidate(*each) for each in enumerate(stock)], results, NOW).items():
        shares[stock[key]] += weight
    assert set(shares) == set(stock)
    assert max(shares.values()) <= MAX_ODDS * min(shares.values()) + 1e-9


@pytest.mark.parametrize(("hits", "count"), [(0, 3), (7, 10), (40, 40)])
def test_intervals_agree_with_scipys(hits, count):
    row = share("", [True] * hits + [False] * (count - hits))
    assert (row["low"], row["high"]) == pytest.approx(
        scipy.stats.binomtest(hits, count).proportion_ci(method="wilson")
    )


def answer(attempt, name, **rest):
    attempts.answer(attempt, attempt.project.diagnoses.get(name=name).pk, 3, **rest)


def test_next_case_resumes_an_open_case_and_repeats_none_while_others_are_unseen(project, cast, as_user):
    exercises = [courses.offer_case(add_case(project, name), cast.expert) for name in (NEVUS, NEVUS, IN_SITU)]
    exercises[0].findings.set(checklist(project)[:2])
    exam = project.courses.create(title="Finals", mode="exam", for_everyone=True)
    held = courses.offer_case(add_case(project, T1A), cast.expert)
    exam.exercises.create(project=project, case=held.case, number=1)
    client, drawn = as_user(cast.trainee), []
    for _ in range(6):
        attempt = start_next(cast.trainee, project)
        assert client.post(reverse("next-case", args=[project.pk])).url == reverse(
            "attempt", args=[attempt.pk]
        )
        answer(attempt, NEVUS)
        drawn.append(attempt.exercise)
    assert set(drawn[:3]) == set(drawn) == set(exercises)


def test_an_exam_counts_only_after_its_release_and_hides_earlier_work_on_its_cases(project, cast, as_user):
    exercise = courses.offer_case(add_case(project, IN_SITU), cast.expert)
    found, missed = checklist(project)[:2]
    exercise.findings.set([found, missed])
    answer(attempts.start(exercise, cast.trainee), NEVUS, findings=[found.pk])
    before = progress(released_attempts(cast.trainee, project))
    assert (before["confusions"], before["missed"]) == ([(IN_SITU, NEVUS, 1)], [(missed, 1, 1)])
    assert [row["text"] for row in before["plots"]["confidence"]][2:] == ["0 of 1", "no answers"]

    exam = project.courses.create(title="Finals", mode="exam", for_everyone=True)
    answer(
        attempts.start(exam.exercises.create(project=project, case=exercise.case, number=1), cast.trainee),
        IN_SITU,
    )
    own = reverse("progress", args=[project.pk])
    assert not released_attempts(cast.trainee, project).exists()
    assert IN_SITU not in as_user(cast.trainee).get(own).text

    project.courses.filter(pk=exam.pk).update(released_at=timezone.now())
    theirs = reverse("trainee-progress", args=[cast.trainee.memberships.get().pk])
    for user, url in ((cast.trainee, own), (cast.expert, theirs)):
        page = as_user(user).get(url)
        assert (page.context["all"]["text"], page.context["unaided"]["text"]) == ("1 of 2", "0 of 1")


def test_a_case_that_was_shown_with_its_diagnosis_is_not_answered_at_first_sight(project, cast):
    exercises = [courses.offer_case(add_case(project, NEVUS), cast.expert) for _ in range(3)]
    sight.show(cast.trainee, exercises[0].case)
    cast.trainee.attendances.create(case=exercises[1].case)
    for exercise in exercises:
        answer(attempts.start(exercise, cast.trainee), NEVUS)
    sight.show(cast.trainee, exercises[2].case)
    assert progress(released_attempts(cast.trainee, project))["unaided"]["text"] == "1 of 1"
