import math
from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.geometry import MAX_COORDINATE
from tutoring import checklist
from tutoring.content import DEFAULT_MAGNIFICATION, slides_of
from tutoring.models import Exercise, Finding, Question
from tutoring.teaching import authoring, building, questions
from workspace.access import Action
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.guards import GuardedApi
from workspace.models import Project

MAX_STOPS = 100
MAX_TEXT = 5000


class Number(serializers.FloatField):
    def __init__(self, least: float, most: float, **options: Any) -> None:
        super().__init__(min_value=least, max_value=most, **options)

    def to_internal_value(self, data: Any) -> float:
        """NaN would pass both limits."""
        if math.isnan(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


def _text(most: int = MAX_TEXT, **options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=most, allow_blank=True, **options)


class TourStopSerializer(serializers.Serializer[Any]):
    """The centre and size of what is in view, in slide pixels."""

    slide = serializers.UUIDField()
    x = Number(-MAX_COORDINATE, MAX_COORDINATE)
    y = Number(-MAX_COORDINATE, MAX_COORDINATE)
    width = Number(1, MAX_COORDINATE)
    height = Number(1, MAX_COORDINATE)
    seconds = Number(0.5, 120, default=4)
    caption = _text(1000, default="")


class RegionNoteSerializer(serializers.Serializer[Any]):
    uid = serializers.UUIDField()
    slide = serializers.UUIDField(read_only=True)
    geometry = serializers.JSONField(read_only=True)
    note = _text(1000, default="")
    magnification = Number(0.5, 100, default=DEFAULT_MAGNIFICATION, help_text="The objective that it needs.")
    key = serializers.BooleanField(default=True, help_text="Seeing any one key region is enough.")


class AlternativeSerializer(serializers.Serializer[Any]):
    diagnosis = serializers.UUIDField()
    credit = serializers.IntegerField(min_value=0, max_value=100)


class QuestionKeySerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    kind = serializers.ChoiceField(Question.Kind.choices)
    prompt = serializers.CharField(max_length=1000)
    points = serializers.IntegerField(min_value=1, max_value=100, default=1)
    explanation = _text(default="")
    slide = serializers.UUIDField(source="slide_id", allow_null=True, default=None)
    choices = BoundedList(child=serializers.CharField(max_length=300), max_length=12, default=list)
    correct = BoundedList(child=serializers.IntegerField(min_value=0), max_length=12, default=list)
    shapes = BoundedList(child=serializers.JSONField(), max_length=500, default=list)
    value = Number(0, 1000, allow_null=True, default=None, help_text="Millimetres, or mitoses.")
    tolerance = Number(0, 1000, required=False, help_text="Of `value`, or the Dice overlap for full marks.")


class ContentSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    number = serializers.IntegerField(min_value=1, max_value=building.MAX_CASES, required=False)
    withdrawn = serializers.BooleanField(required=False)
    history = _text(required=False)
    teaching_point = _text(required=False)
    low_power = serializers.BooleanField(required=False)
    findings = BoundedList(child=serializers.UUIDField(), max_length=checklist.MAX_FINDINGS, required=False)
    alternatives = BoundedList(child=AlternativeSerializer(), max_length=50, required=False)
    regions = BoundedList(child=RegionNoteSerializer(), max_length=500, required=False)
    tour = BoundedList(child=TourStopSerializer(), max_length=MAX_STOPS, required=False)
    questions = QuestionKeySerializer(many=True, read_only=True)


class ChecklistItemSerializer(serializers.ModelSerializer[Finding]):
    class Meta:
        model = Finding
        fields = ["id", "group", "name", "explanation", "retired"]


class ContentApi(GuardedApi):
    model = Exercise
    actions = dict.fromkeys(["GET", "PATCH", "DELETE"], Action.TEACH)

    @extend_schema(responses=ContentSerializer)
    def get(self, request: Request, exercise: Exercise) -> Response:
        """All that the case teaches, with its answers."""
        return Response(ContentSerializer(authoring.describe_content(exercise)).data)

    @extend_schema(request=ContentSerializer, responses=ContentSerializer)
    def patch(self, request: Request, exercise: Exercise) -> Response:
        """Change the fields that you send. Regions that you leave out keep their notes."""
        authoring.change_content(exercise, validated(ContentSerializer, request.data))
        return Response(ContentSerializer(authoring.describe_content(exercise)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, exercise: Exercise) -> Response:
        """Take a case that no trainee has worked on out of its course."""
        building.remove_exercise(exercise)
        return Response(status=204)


@transaction.atomic
def _saved(question: Question, sent: Any) -> Any:
    data = validated(QuestionKeySerializer, sent)
    data["slide"] = slides_of(question.exercise.case).filter(pk=data.pop("slide_id")).first()
    data.setdefault("tolerance", questions.TOLERANCES.get(data["kind"], 0))
    for name, value in data.items():
        setattr(question, name, value)
    questions.save_question(question)
    return QuestionKeySerializer(question).data


class QuestionsApi(GuardedApi):
    model = Exercise
    actions = {"POST": Action.TEACH}

    @extend_schema(request=QuestionKeySerializer, responses={201: QuestionKeySerializer})
    def post(self, request: Request, exercise: Exercise) -> Response:
        """Add a question with its answer."""
        return Response(_saved(Question(project=exercise.project, exercise=exercise), request.data), 201)


class QuestionApi(GuardedApi):
    model = Question
    actions = dict.fromkeys(["PUT", "DELETE"], Action.TEACH)

    @extend_schema(request=QuestionKeySerializer, responses=QuestionKeySerializer)
    def put(self, request: Request, question: Question) -> Response:
        """Replace the question. Scores that were given before stay as they are."""
        return Response(_saved(question, request.data))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, question: Question) -> Response:
        """Delete the question. Scores that were given before stay as they are."""
        question.delete()
        return Response(status=204)


class ChecklistApi(GuardedApi):
    model = Project
    actions = {"GET": Action.PRACTISE, "POST": Action.TEACH}

    @extend_schema(responses=ChecklistItemSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The checklist of findings."""
        return Response(ChecklistItemSerializer(checklist.checklist(project), many=True).data)

    @extend_schema(request=ChecklistItemSerializer, responses={201: ChecklistItemSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Add a finding at the end of its group."""
        finding = Finding(project=project)
        checklist.save_finding(finding, **validated(ChecklistItemSerializer, request.data))
        return Response(ChecklistItemSerializer(finding).data, 201)


class FindingApi(GuardedApi):
    model = Finding
    actions = {"PATCH": Action.TEACH}

    @extend_schema(request=ChecklistItemSerializer, responses=ChecklistItemSerializer)
    def patch(self, request: Request, finding: Finding) -> Response:
        """Reword a finding, or retire it: it then stops being a key finding of any case."""
        checklist.save_finding(finding, **validated(ChecklistItemSerializer, request.data, partial=True))
        return Response(ChecklistItemSerializer(finding).data)
