from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference.catalogue import KINDS
from inference.models import Length, ModelVersion
from inference.overlays import overlays_of
from inference.predicting import can_predict, start_prediction
from inference.training import start_training
from inference.versions import VersionSerializer, make_current, versions_of
from slides.models import Slide
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer
from workspace.models import Project


class PredictSerializer(serializers.Serializer[None]):
    kind = serializers.ChoiceField(list(KINDS))


class TrainSerializer(PredictSerializer):
    slide = serializers.UUIDField(default=None, allow_null=True, help_text="To predict with the new version.")
    length = serializers.ChoiceField(
        Length.choices, default=None, allow_null=True, help_text="By default, that of the last version."
    )


class LegendEntrySerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    colour = serializers.CharField()


class OverlaySerializer(serializers.Serializer[None]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    synthetic = serializers.BooleanField(help_text="Whether any synthetic slide trained the model.")
    dzi_url = serializers.CharField()
    width = serializers.FloatField(help_text="The layer's extent from the origin, in slide pixels.")
    legend = LegendEntrySerializer(many=True)


class PredictionsSerializer(serializers.Serializer[dict[str, object]]):
    can_predict = serializers.BooleanField()
    overlays = OverlaySerializer(many=True)


class TrainApi(GuardedApi):
    model = Project
    actions = {"POST": Action.TRAIN}

    @extend_schema(request=TrainSerializer, responses={202: JobSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Train a new version. If the same training already waits or runs, its job is returned."""
        form = TrainSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        asked = form.validated_data
        slide = project.slides.filter(pk=asked["slide"]).first()
        if asked["slide"] and not slide:
            raise UserError("This project has no slide with that id.")
        job = start_training(project, asked["kind"], self.user, slide, length=asked["length"])
        return Response(JobSerializer(job).data, status=202)


class VersionsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's model versions and their reports, newest first."""
        return Response(VersionSerializer(versions_of(project), many=True).data)


class MakeCurrentApi(GuardedApi):
    model = ModelVersion
    actions = {"POST": Action.TRAIN}

    @extend_schema(request=None, responses=VersionSerializer)
    def post(self, request: Request, version: ModelVersion) -> Response:
        """Make this the version that predicts."""
        make_current(version)
        return Response(VersionSerializer(version).data)


class PredictionsApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_PREDICTION, "POST": Action.ANNOTATE}

    @extend_schema(responses=PredictionsSerializer)
    def get(self, request: Request, slide: Slide) -> Response:
        """The slide's overlays, newest first."""
        found = {"can_predict": can_predict(slide), "overlays": overlays_of(slide)}
        return Response(PredictionsSerializer(found).data)

    @extend_schema(request=PredictSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slide: Slide) -> Response:
        """Predict the slide with the current version."""
        form = PredictSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        job = start_prediction(slide, form.validated_data["kind"], self.user)
        return Response(JobSerializer(job).data, status=202)
