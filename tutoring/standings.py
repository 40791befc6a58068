"""Where a trainee stands in each of their courses."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from tutoring import exams
from tutoring.attempts import is_sitting
from tutoring.courses import courses_of, exercises_open_to, open_exercises
from tutoring.models import Attempt, Course, Enrolment, Exercise
from workspace.models import Project, User


class Row(NamedTuple):
    exercise: Exercise
    latest: Attempt | None

    @property
    def done(self) -> bool:
        return bool(self.latest and (self.latest.answered_at or self.latest.draft.get("diagnosis")))


@dataclass
class Standing:
    course: Course
    place: Enrolment | None
    rows: list[Row]

    @property
    def phase(self) -> str:
        """Of an exam: "ahead", "missed", "sitting", "waiting" or "marked". Otherwise "open"."""
        course, place = self.course, self.place
        if not course.is_exam:
            return "open"
        if not place or not place.started_at:
            return "missed" if course.released_at or course.overdue else "ahead"
        if is_sitting(place):
            return "sitting"
        return "marked" if course.released_at or place.preview else "waiting"

    @property
    def minutes(self) -> int:
        return self.course.minutes + (self.place.extra_minutes if self.place else 0)

    @property
    def answered(self) -> int:
        return sum(bool(row.latest and row.latest.answered_at) for row in self.rows)

    @cached_property
    def score(self) -> float | None:
        """Of an exam's paper. None while some of it is held back, since the rest would give another score."""
        scores = [row.latest.score or 0 for row in self.rows if row.latest]
        if not self.place or not scores:
            return None
        paper = open_exercises(self.place.project).filter(course=self.course, attempts__user=self.place.user)
        return fmean(scores) if len(scores) == paper.distinct().count() else None


def standings_of(user: User, project: Project) -> list[Standing]:
    """Without the courses that have no case to offer. An exam's cases are in the trainee's own order."""
    latest = {attempt.exercise_id: attempt for attempt in project.attempts.filter(user=user)}
    places = {place.course_id: place for place in project.enrolments.filter(user=user)}
    standings = {
        course.pk: Standing(course, places.get(course.pk), []) for course in courses_of(user, project)
    }
    for exercise in exercises_open_to(user, project):
        standings[exercise.course_id].rows.append(Row(exercise, latest.get(exercise.pk)))
    for standing in standings.values():
        if standing.course.is_exam and standing.place and standing.phase == "sitting":
            rows = {row.exercise: row for row in standing.rows}
            standing.rows = [rows[exercise] for exercise in exams.shuffled(rows, standing.place)]
    return [standing for standing in standings.values() if standing.rows]
