"""What a trainee has entered for a case: checking it, and marking its questions."""

from typing import Any, TypedDict

import shapely
from rest_framework import serializers

from annotations.geometry import read_geometry, write_geometry
from annotations.skin.breslow import measure_thickness
from tutoring.coaching import scoring
from tutoring.models import Attempt, Exercise, Question
from workspace.bodies import BoundedList
from workspace.errors import UserError

MAX_SHAPES = 200
MAX_VERTICES = 20_000
MAX_DIFFERENTIAL = 5
MAX_TICKS = 500

Kind = Question.Kind
_GEOMETRIES = {
    Kind.FIND: "Point",
    Kind.OUTLINE: "Polygon",
    Kind.BRESLOW: "MultiLineString",
    Kind.MITOSES: "Point",
}


class Reply(TypedDict):
    shapes: list[dict[str, Any]]
    choices: list[int]


class Answer(TypedDict, total=False):
    """With ids as text, so that it can be stored as a draft. A question without a reply is unanswered."""

    diagnosis: str | None
    confidence: int | None
    findings: list[str]
    differential: list[str]
    answers: dict[str, Reply]


class ReplySerializer(serializers.Serializer[Any]):
    shapes = BoundedList(
        child=serializers.DictField(),
        max_length=MAX_SHAPES,
        default=list,
        help_text="GeoJSON geometries. None at all, for mitoses, is a count of zero.",
    )
    choices = BoundedList(child=serializers.IntegerField(min_value=0), max_length=MAX_TICKS, default=list)


class AnswerSerializer(serializers.Serializer[Any]):
    diagnosis = serializers.UUIDField(allow_null=True, default=None)
    confidence = serializers.ChoiceField(Attempt.Confidence.choices, allow_null=True, default=None)
    findings = BoundedList(child=serializers.UUIDField(), max_length=MAX_TICKS, default=list)
    differential = BoundedList(child=serializers.UUIDField(), max_length=MAX_DIFFERENTIAL, default=list)
    answers = serializers.DictField(child=ReplySerializer(), default=dict, help_text="By question id.")

    def to_internal_value(self, data: Any) -> Any:
        replies = data.get("answers") if isinstance(data, dict) else None
        if isinstance(replies, dict) and len(replies) > MAX_TICKS:
            raise UserError("That is more answers than the case has questions.")
        return super().to_internal_value(data)


def checked(exercise: Exercise, data: dict[str, Any]) -> tuple[Answer, str]:
    """The usable part of what `AnswerSerializer` gives, and what was wrong with the rest.

    A reply to a question that has been removed is dropped.
    """
    sent, replies, problem = data.get("answers", {}), {}, ""
    for question in exercise.questions.select_related("slide"):
        try:
            if str(question.pk) in sent:
                replies[str(question.pk)] = _checked_reply(question, sent[str(question.pk)])
        except UserError as error:
            problem = f"“{question.prompt}”: {error}"
    answer: Answer = {
        "diagnosis": data.get("diagnosis") and str(data["diagnosis"]),
        "confidence": data.get("confidence"),
        "findings": [str(pk) for pk in data.get("findings", [])],
        "differential": [str(pk) for pk in data.get("differential", [])],
        "answers": replies,
    }
    return answer, problem


def _checked_reply(question: Question, reply: dict[str, Any]) -> Reply:
    kind, shapes, vertices = Kind(question.kind), [], 0
    for geojson in reply.get("shapes", []) if kind in _GEOMETRIES else []:
        shapes.append(shape := read_geometry(geojson))
        vertices += shapely.count_coordinates(shape)
        if shape.geom_type.replace("MultiPolygon", "Polygon") != _GEOMETRIES[kind]:
            raise UserError(f"“{kind.label}” is answered with a {_GEOMETRIES[kind]}.")
        if vertices > MAX_VERTICES:
            raise UserError(f"An answer can have at most {MAX_VERTICES:,} vertices. Draw a simpler outline.")
    if kind in (Kind.FIND, Kind.BRESLOW) and len(shapes) > 1:
        raise UserError(f"“{kind.label}” takes one answer.")
    if kind == Kind.BRESLOW and shapes and question.slide:
        measure_thickness(shapes[0], {}, question.slide.mpp)
    chosen = sorted({at for at in reply.get("choices", []) if at < len(question.choices)})
    return {"shapes": [write_geometry(shape) for shape in shapes], "choices": chosen}


def mark(question: Question, reply: Reply | None) -> scoring.Mark:
    """For any kind but the diagnosis."""
    key = scoring.Key(
        [read_geometry(shape) for shape in question.shapes],
        question.value or 0,
        question.tolerance,
        question.slide.mpp if question.slide else None,
        question.choices,
        question.correct,
    )
    try:
        # A draft may be older than the question's last edit.
        reply = reply and _checked_reply(question, dict(reply))
    except UserError:
        reply = None
    shapes = [read_geometry(shape) for shape in reply["shapes"]] if reply else []
    match question.kind:
        case Kind.FIND:
            return scoring.mark_find(key, shapes)
        case Kind.OUTLINE:
            return scoring.mark_outline(key, shapes)
        case Kind.BRESLOW:
            return scoring.mark_breslow(key, shapes)
        case Kind.MITOSES:
            return scoring.mark_mitoses(key, shapes if reply else None)
    return scoring.mark_choice(key, reply["choices"] if reply else [])
