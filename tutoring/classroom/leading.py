"""What the teacher and the trainees do in a class. Every change wakes its `Room`."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from slides.models import Slide
from slides.ordering import WITHIN_CASE
from tutoring.checklist import checklist
from tutoring.classroom.admission import running_classes, sights_in_class
from tutoring.courses import exercises_open_to, teaches
from tutoring.models import Classroom, Course, Poll
from tutoring.sight import cases_under_exam
from workspace import events
from workspace.errors import UserError
from workspace.models import User

LONGEST = timedelta(hours=8)


def group_of_room(classroom_id: UUID) -> str:
    return f"room.{classroom_id}"


def _save(classroom: Classroom, **changes: Any) -> None:
    Classroom.objects.filter(pk=classroom.pk).update(**changes)
    classroom.refresh_from_db()
    events.publish(group_of_room(classroom.pk), {"type": "changed"})


def _lock(classroom: Classroom) -> None:
    """An answer and a reveal take turns, so that nobody answers after seeing the others."""
    classroom.refresh_from_db(from_queryset=Classroom.objects.select_for_update())
    if not classroom.running:
        raise UserError("This class has ended.")


def slides_to_show(course: Course, teacher: User) -> QuerySet[Slide]:
    """A case that is in an exam is left out: the teacher's screen may be on a projector."""
    exercises = exercises_open_to(teacher, course.project).filter(course=course)
    cases = exercises.exclude(case__in=cases_under_exam(teacher)).values("case")
    slides = Slide.objects.filter(case__in=cases, case__exercises__course=course, ready=True)
    return slides.order_by("case__exercises__number", *WITHIN_CASE)


@transaction.atomic
def start(course: Course, teacher: User) -> Classroom:
    """Go back to the teacher's running class on this course, or begin one on its first case."""
    if course.withholds_feedback:
        raise UserError("A class would give this exam away. Release its feedback first.")
    if not course.is_open:
        raise UserError("Trainees cannot join a class on a closed course. Open the course first.")
    if running := running_classes().filter(course=course, user=teacher).first():
        return running
    slide = slides_to_show(course, teacher).first()
    if slide is None:
        raise UserError("This course has no case to show. Add one that is not in an open exam.")
    ends_at = timezone.now() + LONGEST
    return course.classrooms.create(project=course.project, user=teacher, slide=slide, ends_at=ends_at)


def end(classroom: Classroom) -> None:
    _save(classroom, ends_at=min(classroom.ends_at, timezone.now()))


@transaction.atomic
def show(classroom: Classroom, slide_id: UUID) -> None:
    """A question about the diagnosis stays open over all the slides of its case."""
    _lock(classroom)
    slide = slides_to_show(classroom.course, classroom.user).filter(pk=slide_id).first()
    if slide is None:
        raise UserError("That slide has left the course, or is now in an exam. Choose another.")
    poll = classroom.poll
    same_case = poll and poll.asks == Poll.Asks.DIAGNOSIS and poll.slide.case_id == slide.case_id
    _save(classroom, slide=slide, poll=poll if same_case or slide == classroom.slide else None)


@transaction.atomic
def ask(classroom: Classroom, asks: str, prompt: str = "", with_reference: bool = True) -> Poll:
    _lock(classroom)
    if classroom.slide is None:
        raise UserError("Choose a slide first.")
    choices = []
    if asks == Poll.Asks.DIAGNOSIS:
        diagnoses = classroom.project.diagnoses.all()
        choices = [["Melanocytic" if each.melanocytic else "Other", each.name] for each in diagnoses]
    elif asks == Poll.Asks.FINDING:
        choices = [[finding.group, finding.name] for finding in checklist(classroom.project)]
    poll = classroom.polls.create(
        project=classroom.project,
        slide=classroom.slide,
        asks=asks,
        prompt=prompt or Poll.Asks(asks).label,
        choices=choices,
        with_reference=with_reference,
    )
    _save(classroom, poll=poll)
    return poll


@transaction.atomic
def reveal(classroom: Classroom) -> None:
    _lock(classroom)
    if not classroom.polls.filter(pk=classroom.poll_id).update(revealed=True):  # type: ignore[misc]
        raise UserError("Ask a question first.")
    _save(classroom)


def close_poll(classroom: Classroom) -> None:
    _save(classroom, poll=None)


@transaction.atomic
def vote(classroom: Classroom, user: User, poll_id: UUID, answer: str | list[float]) -> None:
    """It can be changed until the reveal."""
    _lock(classroom)
    poll = classroom.poll
    if poll is None or poll.pk != poll_id or poll.revealed:
        raise UserError("This question is closed, so your answer was not counted.")
    if user.pk == classroom.user_id:
        raise UserError("You are leading this class, so you do not answer.")
    slide = poll.slide
    if not sights_in_class({user: teaches(user, classroom.project)}, slide.case_id)[user.pk].pixels:
        raise UserError("This case is held back from you, so you cannot answer.")
    if poll.asks == Poll.Asks.POINT:
        if isinstance(answer, str) or not (0 <= answer[0] <= slide.width and 0 <= answer[1] <= slide.height):
            raise UserError("Point to a place on the slide.")
    elif answer not in [name for _, name in poll.choices]:
        raise UserError("Choose an answer from the list.")
    poll.votes.update_or_create(user=user, defaults={"answer": answer})
    events.publish(group_of_room(classroom.pk), {"type": "answered"})
