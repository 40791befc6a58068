from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.api.catalogue import ImageSerializer
from tutoring import attempts, courses
from tutoring.models import Attempt, Exercise
from workspace.access import Action
from workspace.api import validated
from workspace.guards import GuardedApi
from workspace.models import Project


class ExerciseSerializer(serializers.ModelSerializer[Exercise]):
    class Meta:
        model = Exercise
        fields = ["id", "course", "number"]


class RevealSerializer(serializers.Serializer[Any]):
    answer = serializers.CharField()
    reference = serializers.CharField()
    correct = serializers.BooleanField()
    rois = serializers.DictField(help_text="GeoJSON geometries, by slide id.")
    paths = serializers.DictField(help_text="Your views in order, by slide id.")


class AttemptSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    track = serializers.UUIDField()
    slides = ImageSerializer(many=True)
    reveal = RevealSerializer(allow_null=True)


class AnswerSerializer(serializers.Serializer[Any]):
    diagnosis = serializers.UUIDField()
    confidence = serializers.ChoiceField(Attempt.Confidence.choices, allow_null=True, default=None)


class ExercisesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.PRACTISE}

    @extend_schema(responses=ExerciseSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The cases that are open to trainees."""
        return Response(ExerciseSerializer(courses.exercises_open_to(self.user, project), many=True).data)


class StartAttemptApi(GuardedApi):
    model = Exercise
    actions = {"POST": Action.PRACTISE}

    @extend_schema(request=None, responses=AttemptSerializer)
    def post(self, request: Request, exercise: Exercise) -> Response:
        """Begin an attempt, or return your unanswered one."""
        return Response(attempts.describe(attempts.start(exercise, self.user)))


class AnswerApi(GuardedApi):
    model = Attempt
    actions = {"POST": Action.OWN}

    @extend_schema(request=AnswerSerializer, responses=AttemptSerializer)
    def post(self, request: Request, attempt: Attempt) -> Response:
        """Give your final answer and get the reveal."""
        data = validated(AnswerSerializer, request.data)
        attempts.answer(attempt, data["diagnosis"], data["confidence"])
        return Response(attempts.describe(attempt))
