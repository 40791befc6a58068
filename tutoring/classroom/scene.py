"""What is on a class's screen, and the part of it that each person is sent."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import shapely

from slides.api.catalogue import ImageSerializer
from tutoring.classroom.admission import may_be_held_back
from tutoring.content import regions_of
from tutoring.courses import open_exercises
from tutoring.models import Classroom, Exercise, Poll
from tutoring.sight import NOTHING, Sight


@dataclass(frozen=True)
class Scene:
    ended: bool = False
    case_id: UUID | None = None
    # Whether what people may see has to be asked again and again.
    guarded: bool = False
    case: dict[str, Any] | None = None
    poll: dict[str, Any] | None = None
    # These three stay empty until the reveal. The answers carry no names.
    tally: dict[str, Any] | None = None
    rois: dict[str, Any] | None = None
    reference: str | None = None
    # By user id. A new answer changes nobody else's screen.
    answers: dict[int, Any] = field(default_factory=dict, compare=False)

    def seen_by(self, user_id: int, sight: Sight = NOTHING) -> dict[str, Any]:
        sent: dict[str, Any] = {"type": "scene", "ended": self.ended, "case": None, "poll": None}
        sent["held_back"] = self.case is not None and not sight.pixels
        if sight.pixels:
            sent["case"] = self.case
        if sight.pixels and self.poll:
            sent["poll"] = self.poll | {
                "mine": self.answers.get(user_id),
                "tally": self.tally,
                "rois": self.rois if sight.notes else None,
                "reference": self.reference if sight.reference else None,
                "withheld": bool((self.rois and not sight.notes) or (self.reference and not sight.reference)),
            }
        return sent


def load_scene(classroom_id: UUID) -> Scene:
    classroom = Classroom.objects.select_related("project", "slide", "poll").filter(pk=classroom_id).first()
    if classroom is None or not classroom.running:
        return Scene(ended=True)
    slide, poll = classroom.slide, classroom.poll
    exercises = open_exercises(classroom.project).filter(course=classroom.course_id)
    exercise = exercises.filter(case=slide.case_id).first() if slide else None
    if slide is None or exercise is None:
        return Scene()
    case = {"title": str(exercise), "history": exercise.history, "slide": dict(ImageSerializer(slide).data)}
    parts = _of_poll(poll, exercise) if poll else {}
    return Scene(case_id=slide.case_id, guarded=may_be_held_back(slide.case_id), case=case, **parts)


def _of_poll(poll: Poll, exercise: Exercise) -> dict[str, Any]:
    answers = dict(poll.votes.values_list("user", "answer"))
    question = {"id": poll.pk, "asks": poll.asks, "prompt": poll.prompt, "choices": poll.choices}
    parts: dict[str, Any] = {"poll": question, "answers": answers}
    if not poll.revealed:
        return parts
    # Sorted, since the order of arrival could tell whose an answer is.
    given = sorted(answers.values())
    if poll.asks != Poll.Asks.POINT:
        parts["tally"] = {"total": len(given), "counts": Counter(given).most_common()}
        if poll.with_reference and poll.asks == Poll.Asks.DIAGNOSIS:
            parts["reference"] = str(exercise.case.diagnosis)
        return parts
    parts["tally"] = {"total": len(given), "points": given}
    regions = [each for each in regions_of(exercise) if each.slide_id == poll.slide_id]
    if poll.with_reference and regions:
        areas = [shapely.geometry.shape(region.geometry) for region in regions]
        parts["rois"] = {
            "areas": [{"geometry": region.geometry, "note": region.note} for region in regions],
            "inside": sum(bool(shapely.intersects_xy(areas, x, y).any()) for x, y in given),
        }
    return parts
