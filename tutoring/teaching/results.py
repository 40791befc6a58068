"""What a class has done, in a fixed number of queries.

Only a trainee's first answer to a case counts, since later ones come after its debrief. Previews never do.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery

from inference.kinds.diagnosis.classes import CLASS_NAMES, class_of
from slides.blinding import blinded_cases
from slides.models import Diagnosis
from tutoring.models import Attempt, Attendance, Course, Enrolment, Exercise, Showing
from workspace.models import Project, Role, User

HARDEST = 10


class Answer(NamedTuple):
    id: UUID
    user: int
    exercise: UUID
    answered_at: datetime
    answer: UUID | None
    reference: UUID
    confidence: int | None
    credit: float
    score: float
    error: str
    hints: list[Any]


@dataclass
class Standing:
    """One trainee in one course."""

    user: User
    course: Course
    place: Enrolment | None
    total: int
    answers: dict[UUID, Answer] = field(default_factory=dict)

    @property
    def answered(self) -> int:
        return len(self.answers)

    @property
    def correct(self) -> int:
        return sum(answer.credit == 1 for answer in self.answers.values())

    @property
    def score(self) -> float:
        """A percentage of the whole course. Cases weigh the same, and an unanswered one earns nothing."""
        return 100 * sum(answer.score for answer in self.answers.values()) / (self.total or 1)

    @property
    def hints(self) -> int:
        return sum(len(answer.hints) for answer in self.answers.values())

    @property
    def late(self) -> int:
        """An exam ends by its own clock, so nothing in it is late."""
        due = None if self.course.is_exam else self.course.due_at
        return sum(answer.answered_at > due for answer in self.answers.values()) if due else 0

    @property
    def state(self) -> str:
        if self.place and self.place.ends_at:
            return "Sitting" if self.place.sitting else "Finished"
        if self.answered and self.answered == self.total:
            return "Finished late" if self.late else "Finished"
        return "Overdue" if self.course.overdue else "Under way" if self.answers else "Not started"


class Difficulty(NamedTuple):
    exercise: Exercise
    answered: int
    correct: int
    credit: float
    # The commonest wrong answer, and the commonest kind of error that could be told.
    mistaken_for: str
    error: str


def exercises_seen_by(teacher: User, project: Project) -> QuerySet[Exercise]:
    return project.exercises.exclude(case__in=blinded_cases(teacher))


def already_met(course: Course) -> Counter[UUID]:
    """By case, how many of its trainees have met it elsewhere: in a course, in a class or as a look-alike."""
    people = course.project.memberships.filter(role=Role.TRAINEE)
    if not course.for_everyone:
        people = people.filter(user__enrolments__course=course)
    theirs, cases = Q(user__in=people.values("user")), course.exercises.values("case")
    tried = Attempt.objects.filter(theirs, exercise__case__in=cases, preview=False)
    pairs = set(tried.exclude(exercise__course=course).values_list("exercise__case", "user"))
    for shown in (Showing.objects, Attendance.objects):
        pairs.update(shown.filter(theirs, case__in=cases).values_list("case", "user"))
    return Counter(case for case, _ in pairs)


def _commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")


def _class_name(diagnosis: Diagnosis) -> str:
    return CLASS_NAMES.get(class_of(diagnosis.mpath_1, diagnosis.mpath_2) or "", diagnosis.name)


class Results:
    """Of some courses of a project, as far as a teacher may see them. Withdrawn cases are left out."""

    def __init__(self, teacher: User, project: Project, courses: Sequence[Course]) -> None:
        shown = exercises_seen_by(teacher, project).filter(course__in=courses, withdrawn=False)
        shown = shown.filter(case__diagnosis__isnull=False)
        self.courses = courses
        self.exercises = {
            each.pk: each for each in shown.select_related("case__diagnosis", "course").defer("tour")
        }
        self.diagnoses = {each.pk: each for each in project.diagnoses.all()}
        counted = Attempt.objects.filter(exercise__in=shown, preview=False, answered_at__isnull=False)
        # Newest first, so that the first answer is the one that stays.
        rows = map(Answer._make, counted.order_by("-answered_at").values_list(*Answer._fields))
        self.answers = list({(row.user, row.exercise): row for row in rows}.values())

        members = project.memberships.filter(role=Role.TRAINEE)
        trainees = members.values("user")
        people = User.objects.filter(Q(pk__in=trainees) | Q(pk__in=counted.values("user")))
        people = people.annotate(membership=Subquery(members.filter(user=OuterRef("pk")).values("pk")))
        self.people: list[User] = sorted(people, key=lambda user: user.username.casefold())
        enrolled = Enrolment.objects.filter(course__in=courses, preview=False)
        # A case that was withdrawn as someone began, or that a study kept from them, was not on their paper.
        sat = Attempt.objects.filter(exercise__in=shown.filter(course__mode=Course.Mode.EXAM), preview=False)
        counts = sat.order_by().values_list("user", "exercise__course").annotate(Count("pk"))
        papers = {(user, course): count for user, course, count in counts}
        self.standings = self._standings({(each.user_id, each.course_id): each for each in enrolled}, papers)

    def _standings(
        self, places: dict[tuple[int, UUID], Enrolment], papers: dict[tuple[int, UUID], int]
    ) -> dict[tuple[int, UUID], Standing]:
        totals = Counter(each.course_id for each in self.exercises.values())
        given: dict[tuple[int, UUID], dict[UUID, Answer]] = defaultdict(dict)
        for answer in self.answers:
            given[answer.user, self.exercises[answer.exercise].course_id][answer.exercise] = answer
        return {
            key: Standing(
                user, course, places.get(key), papers.get(key, totals[course.pk]), given.get(key, {})
            )
            for user in self.people
            for course in self.courses
            if (key := (user.pk, course.pk)) in places or key in given or course.for_everyone
        }

    def name_of(self, diagnosis: UUID | None) -> str:
        return self.diagnoses[diagnosis].name if diagnosis else ""

    def hardest(self) -> list[Difficulty]:
        """Half a success and half a miss are added, so that one miss does not outrank nine in ten."""
        by_exercise = defaultdict(list)
        for answer in self.answers:
            by_exercise[answer.exercise].append(answer)
        found = [
            Difficulty(
                self.exercises[pk],
                len(answers),
                sum(each.credit == 1 for each in answers),
                fmean(each.credit for each in answers),
                _commonest(self.name_of(each.answer) for each in answers if each.credit < 1 and each.answer),
                _commonest(each.error for each in answers if each.error not in ("", Attempt.Error.UNKNOWN)),
            )
            for pk, answers in by_exercise.items()
        ]
        missed = [each for each in found if each.correct < each.answered]
        missed.sort(
            key=lambda each: ((each.correct + 0.5) / (each.answered + 1), each.credit, each.exercise.number)
        )
        return missed[:HARDEST]

    def confusions(self) -> dict[str, Any]:
        """Counts by class of reference and of answer. A diagnosis that has no class stands for itself."""
        names = {pk: _class_name(each) for pk, each in self.diagnoses.items()}
        counts = Counter((names[each.reference], names[each.answer]) for each in self.answers if each.answer)
        used = {name for pair in counts for name in pair}
        return {
            "classes": [
                name for name in dict.fromkeys([*CLASS_NAMES.values(), *sorted(used)]) if name in used
            ],
            "cells": [
                {"reference": pair[0], "answer": pair[1], "count": n} for pair, n in counts.most_common()
            ],
        }
