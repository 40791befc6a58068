"""Joining a study and reading in it. Nothing here names a case or tells its reference."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.api.catalogue import ImageSerializer
from studies.models import Participant, Reading, Study
from studies.running import aiding, enrolling, readings
from studies.running.progress import standing_of, standings
from workspace.access import Action
from workspace.api import validated
from workspace.bodies import BoundedList
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.models import Project

MAX_ROIS = 20
MAX_CHOICES = 50


class QuestionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=500)
    choices = BoundedList(
        child=serializers.CharField(max_length=200),
        max_length=MAX_CHOICES,
        default=list,
        help_text="With none, the answer is free text.",
    )
    required = serializers.BooleanField(default=False)  # type: ignore[assignment]


class RoundSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    done = serializers.IntegerField()
    total = serializers.IntegerField()


class StandingSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="participant.pk")
    study = serializers.CharField(source="participant.study.title")
    state = serializers.ChoiceField(["reading", "washout", "finished", "closed", "withdrawn"])
    rounds = RoundSerializer(many=True)
    resumes_at = serializers.DateTimeField(allow_null=True, help_text="When the washout ends.")


class InvitedSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    consent = serializers.CharField()


class JoiningSerializer(serializers.Serializer[Any]):
    secret = serializers.CharField(max_length=100, help_text="The last part of the invitation link.")
    consent = serializers.BooleanField()
    years = serializers.IntegerField(min_value=0, max_value=enrolling.MAX_YEARS)
    certified = serializers.BooleanField()
    level = serializers.ChoiceField(Participant.Level.choices)


class StudyAnswerSerializer(serializers.Serializer[Any]):
    diagnosis = serializers.CharField(max_length=200, allow_blank=True, default="")
    confidence = serializers.ChoiceField(Reading.Confidence.choices, allow_null=True, default=None)
    rois = serializers.DictField(
        child=BoundedList(max_length=MAX_ROIS), default=dict, help_text="GeoJSON polygons, by slide id."
    )
    answers = BoundedList(
        child=serializers.CharField(max_length=2000, allow_blank=True),
        max_length=100,
        default=list,
        help_text="One for each question, in order.",
    )


class StudyReadingSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    round = serializers.IntegerField()
    position = serializers.IntegerField()
    total = serializers.IntegerField()
    aided = serializers.BooleanField()
    track = serializers.UUIDField()
    slides = ImageSerializer(many=True)
    diagnoses = serializers.ListField(child=serializers.CharField())
    questions = QuestionSerializer(many=True)
    needs_roi = serializers.BooleanField()
    draft = StudyAnswerSerializer()


class JoinStudyApi(GuardedApi):
    model = Study
    actions = {"GET": Action.ENTER, "POST": Action.ENTER}

    @extend_schema(parameters=[OpenApiParameter("secret", required=True)], responses=InvitedSerializer)
    def get(self, request: Request, study: Study) -> Response:
        """What you are asked to agree to."""
        if not enrolling.admits(study, request.query_params.get("secret", "")):
            raise UserError(enrolling.LINK_SPENT)
        return Response(InvitedSerializer(study).data)

    @extend_schema(request=JoiningSerializer, responses=StandingSerializer)
    def post(self, request: Request, study: Study) -> Response:
        """Consent, and state your background. Those who are new to the project open the link instead."""
        background = validated(JoiningSerializer, request.data)
        if not enrolling.admits(study, background.pop("secret")):
            raise UserError(enrolling.LINK_SPENT)
        if not background.pop("consent"):
            raise UserError("You can take part only if you consent.")
        return Response(StandingSerializer(standing_of(enrolling.join(study, self.user, **background))).data)


class ParticipationsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.ENTER}

    @extend_schema(responses=StandingSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The studies that you read in, and how far you have come."""
        mine = standings(project.participants.filter(user=self.user))
        return Response(StandingSerializer(mine, many=True).data)


class NextReadingApi(GuardedApi):
    model = Participant
    actions = {"POST": Action.OWN}

    @extend_schema(request=None, responses={200: StudyReadingSerializer, 204: None})
    def post(self, request: Request, participant: Participant) -> Response:
        """Resume the case in hand, or begin your next. 204 when you have finished, or are in the washout."""
        reading = readings.start_next(participant)
        return Response(readings.describe(reading)) if reading else Response(status=204)


class WithdrawApi(GuardedApi):
    model = Participant
    actions = {"POST": Action.OWN}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, participant: Participant) -> Response:
        """Leave the study for good. Your readings are left out of its results."""
        enrolling.withdraw(participant)
        return Response(status=204)


class StudyReadingApi(GuardedApi):
    model = Reading
    actions = {"GET": Action.OWN, "POST": Action.OWN}

    @extend_schema(responses=StudyReadingSerializer)
    def get(self, request: Request, reading: Reading) -> Response:
        """The case in hand, with your draft."""
        return Response(readings.describe(reading))

    @extend_schema(request=StudyAnswerSerializer, responses={204: None})
    def post(self, request: Request, reading: Reading) -> Response:
        """Replace your draft."""
        readings.save(reading, validated(StudyAnswerSerializer, request.data))
        return Response(status=204)


class SubmitReadingApi(GuardedApi):
    model = Reading
    actions = {"POST": Action.OWN}

    @extend_schema(request=StudyAnswerSerializer, responses={204: None})
    def post(self, request: Request, reading: Reading) -> Response:
        """Give your final answer. The case then closes to you."""
        readings.save(reading, validated(StudyAnswerSerializer, request.data), submit=True)
        return Response(status=204)


class ReadingOverlaysApi(GuardedApi):
    model = Reading
    actions = {"GET": Action.OWN}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, reading: Reading, number: int) -> Response:
        """The model's `overlays` on the case's slide of that number. An unaided reading has none."""
        readings.require_in_hand(reading)
        slides = readings.slides_of(reading)
        if not 1 <= number <= len(slides):
            raise UserError("The case has no slide of that number.")
        return Response({"can_predict": False, "overlays": aiding.overlays_for(reading, slides[number - 1])})
