from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference.catalogue import KINDS
from inference.overlays import overlays_of, unfinished_overlays_of
from inference.predicting import start_prediction, waiting_version
from slides.models import Slide
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer


class PredictSerializer(serializers.Serializer[None]):
    kind = serializers.ChoiceField(
        list(KINDS), default=None, help_text="By default, one that has yet to predict the slide."
    )


class LegendEntrySerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    colour = serializers.CharField()


class LayerSerializer(serializers.Serializer[None]):
    title = serializers.CharField()
    dzi_url = serializers.CharField()
    width = serializers.FloatField(help_text="The layer's extent from the origin, in slide pixels.")
    legend = LegendEntrySerializer(many=True, help_text="Classes, or the even steps of a colour scale.")
    continuous = serializers.BooleanField(help_text="Whether the legend is a colour scale.")


class OverlaySerializer(serializers.Serializer[None]):
    id = serializers.UUIDField()
    title = serializers.CharField()
    synthetic = serializers.BooleanField(help_text="Whether any synthetic slide trained the model.")
    on_request = serializers.BooleanField(help_text="Whether the workbench waits to be asked to show it.")
    layers = LayerSerializer(many=True, help_text="The classes, and then the heatmaps.")


class PredictionsSerializer(serializers.Serializer[dict[str, object]]):
    can_predict = serializers.BooleanField()
    overlays = OverlaySerializer(many=True)
    unfinished = OverlaySerializer(many=True, help_text="What running jobs have predicted so far.")


class PredictionsApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_PREDICTION, "POST": Action.ANNOTATE}

    @extend_schema(responses=PredictionsSerializer)
    def get(self, request: Request, slide: Slide) -> Response:
        """The slide's overlays, newest first."""
        found = {
            "unfinished": unfinished_overlays_of(slide),
            "overlays": overlays_of(slide),
            "can_predict": waiting_version(slide) is not None,
        }
        return Response(PredictionsSerializer(found).data)

    @extend_schema(request=PredictSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slide: Slide) -> Response:
        """Predict the slide with the current version."""
        kind = validated(PredictSerializer, request.data)["kind"]
        if not kind:
            if not (version := waiting_version(slide)):
                raise UserError("No model has anything new to predict on this slide.")
            kind = version.kind
        job = start_prediction(slide, kind, self.user)
        return Response(JobSerializer(job).data, status=202)
