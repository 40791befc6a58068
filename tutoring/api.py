from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.api.catalogue import ImageSerializer
from studies.tracks import server_time
from tutoring import attempts, courses, exams
from tutoring.answers import MAX_TICKS, AnswerSerializer
from tutoring.coaching.hints import Need
from tutoring.describing import describe
from tutoring.hinting import give_hint
from tutoring.models import Attempt, Course, Exercise
from tutoring.sight import sight_of
from workspace.access import Action
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project


class ExerciseSerializer(serializers.ModelSerializer[Exercise]):
    class Meta:
        model = Exercise
        fields = ["id", "course", "number"]


class RevealSerializer(serializers.Serializer[Any]):
    answer = serializers.CharField(allow_null=True)
    reference = serializers.CharField()
    correct = serializers.BooleanField()
    credit = serializers.FloatField(help_text="From 0 to 1, for the diagnosis.")
    score = serializers.FloatField(help_text="From 0 to 1, for the whole case.")
    error = serializers.CharField(
        help_text="search, recognition, interpretation, unknown, or empty if right."
    )
    reasons = serializers.CharField()
    answers = serializers.DictField(help_text="Your replies, by question id.")
    marks = serializers.DictField(help_text="Their credit and points, by question id.")
    keys = serializers.DictField(help_text="The reference's GeoJSON geometries, by question id.")


class HintSerializer(serializers.Serializer[Any]):
    need = serializers.ChoiceField([need.value for need in Need])
    level = serializers.IntegerField(help_text="1 nudge, 2 direction, 3 tissue overlay, 4 region.")
    text = serializers.CharField()
    asked = serializers.BooleanField()
    seconds = serializers.FloatField(help_text="Of viewing before it.")
    slide = serializers.UUIDField(required=False)
    region = serializers.DictField(required=False, help_text="A GeoJSON geometry.")


class AttemptSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    course = serializers.UUIDField()
    mode = serializers.CharField()
    track = serializers.UUIDField()
    seconds_left = serializers.FloatField(allow_null=True, help_text="In an exam.")
    history = serializers.CharField()
    slides = ImageSerializer(many=True)
    questions = serializers.ListField(child=serializers.DictField())
    draft = AnswerSerializer()
    drafted = serializers.FloatField()
    hints = HintSerializer(many=True)
    tissue = serializers.DictField(help_text="The overlays that a hint has opened, by slide id.")
    overlays = serializers.BooleanField(help_text="Whether all of the slides' predictions are open.")
    regions = serializers.ListField(child=serializers.DictField())
    tour = serializers.ListField(child=serializers.DictField())
    reveal = RevealSerializer(allow_null=True)


class AttemptDraftSerializer(AnswerSerializer):
    attempt = serializers.UUIDField()
    made = serializers.FloatField(
        min_value=0, max_value=2**53, default=server_time, help_text="In milliseconds. The latest is kept."
    )


class HintRequestSerializer(serializers.Serializer[Any]):
    slide = serializers.UUIDField(help_text="The one on the screen.")
    findings = BoundedList(child=serializers.UUIDField(), max_length=MAX_TICKS, default=list)
    asked = serializers.BooleanField(default=True, help_text="If false, there is a hint only when stuck.")


def _described(attempt: Attempt) -> Response:
    return Response(describe(attempt, sight_of(attempt.user, attempt.exercise.case_id, attempt)))


def _require_in_sight(attempt: Attempt) -> None:
    if not sight_of(attempt.user, attempt.exercise.case_id, attempt).pixels:
        raise UserError("This case is closed at present.")


class ExercisesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.PRACTISE}

    @extend_schema(responses=ExerciseSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The cases that are open to you."""
        return Response(ExerciseSerializer(courses.exercises_open_to(self.user, project), many=True).data)


class StartAttemptApi(GuardedApi):
    model = Exercise
    actions = {"POST": Action.PRACTISE}

    @extend_schema(request=None, responses=AttemptSerializer)
    def post(self, request: Request, exercise: Exercise) -> Response:
        """Begin an attempt, or return your unanswered one. In an exam, the first starts your clock."""
        return _described(attempts.start(exercise, self.user))


class AttemptApi(GuardedApi):
    model = Attempt
    actions = {"GET": Action.OWN}

    @extend_schema(responses=AttemptSerializer)
    def get(self, request: Request, attempt: Attempt) -> Response:
        """Your attempt, with as much as you may see now."""
        return _described(attempt)


class AnswerApi(GuardedApi):
    model = Attempt
    actions = {"POST": Action.OWN}

    @extend_schema(request=AnswerSerializer, responses=AttemptSerializer)
    def post(self, request: Request, attempt: Attempt) -> Response:
        """Give your final answer. The reveal comes with it, or in an exam once feedback is released."""
        data = validated(AnswerSerializer, request.data)
        _require_in_sight(attempt)
        attempts.answer(attempt, **data)
        return _described(attempt)


class HintApi(GuardedApi):
    model = Attempt
    actions = {"POST": Action.OWN}

    @extend_schema(request=HintRequestSerializer, responses={200: HintSerializer, 204: None})
    def post(self, request: Request, attempt: Attempt) -> Response:
        """The next hint for the viewing that has been sent so far. It is recorded."""
        data = validated(HintRequestSerializer, request.data)
        _require_in_sight(attempt)
        hint = give_hint(attempt, data["slide"], data["findings"], data["asked"])
        return Response(hint, status=200 if hint else 204)


class DraftsApi(GuardedApi):
    """One address for a course, so that a browser knows when all of an exam's drafts have arrived."""

    model = Course
    actions = {"POST": Action.PRACTISE}

    @extend_schema(request=AttemptDraftSerializer, responses={204: None})
    def post(self, request: Request, course: Course) -> Response:
        """Keep an unfinished answer. When an exam ends, the drafts are its answers."""
        data = validated(AttemptDraftSerializer, request.data)
        attempt = self.user.attempts.filter(pk=data["attempt"], exercise__course=course).first()
        if attempt is None:
            raise UserError("You have no such attempt in this course.")
        attempts.save_draft(attempt, data, data["made"])
        return Response(status=204)


class HandInApi(GuardedApi):
    model = Course
    actions = {"POST": Action.PRACTISE}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, course: Course) -> Response:
        """End your exam now."""
        place = course.enrolments.filter(user=self.user, started_at__isnull=False).first()
        if place is None:
            raise UserError("You have not begun this exam.")
        exams.hand_in(place)
        return Response(status=204)
