from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.adjudication import describe_readings
from annotations.consensus import Decision, Readings, review_to_adjudicate, set_consensus
from annotations.findings import CHOICES, Name
from annotations.geometry import read_geometry, write_geometry
from slides.models import Case, Diagnosis
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi

MAX_ROIS = 1000


class DrawnRoiSerializer(serializers.Serializer[Any]):
    slide = serializers.UUIDField()
    geometry = serializers.JSONField(help_text="A GeoJSON polygon in full-resolution pixels.")

    def validate_geometry(self, geojson: Any) -> dict[str, Any]:
        geometry = read_geometry(geojson)
        if not geometry.area:
            raise UserError("A region of interest must be an area.")
        return write_geometry(geometry)


class ConsensusSerializer(serializers.Serializer[Any]):
    basis = serializers.CharField(help_text="From the readings that you looked at.")
    diagnosis = serializers.PrimaryKeyRelatedField(
        queryset=Diagnosis.objects.all(), allow_null=True, help_text="It becomes the case's reference."
    )
    rulings = serializers.DictField(
        child=serializers.CharField(allow_null=True),
        default=dict,
        help_text="For a dispute's key, one of its options, or null to leave the place unlabelled.",
    )
    kept_rois = serializers.ListField(child=serializers.UUIDField(), max_length=MAX_ROIS, default=list)
    drawn_rois = serializers.ListField(child=DrawnRoiSerializer(), max_length=MAX_ROIS, default=list)
    kept_measurements = serializers.ListField(
        child=serializers.UUIDField(),
        max_length=MAX_ROIS,
        default=None,
        help_text="Required if the readings have Breslow or margin measurements. The rest are removed.",
    )
    ulceration = serializers.ChoiceField(list(CHOICES[Name.ULCERATION]), allow_null=True, required=False)


class ReadingsApi(GuardedApi):
    model = Case
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, case: Case) -> Response:
        """The submitted independent readings: diagnoses, and each slide's shapes, agreement and disputes."""
        return Response(describe_readings(Readings(review_to_adjudicate(self.user, case)), self.user))


class ConsensusApi(GuardedApi):
    model = Case
    actions = {"POST": Action.CURATE}

    @extend_schema(request=ConsensusSerializer, responses={204: None})
    def post(self, request: Request, case: Case) -> Response:
        """End an independent review: set the reference diagnosis, and settle the slides' shapes."""
        review = review_to_adjudicate(self.user, case)
        given = validated(ConsensusSerializer, request.data)
        drawn = [(roi["slide"], roi["geometry"]) for roi in given["drawn_rois"]]
        stated = {name: given[name] for name in CHOICES if name in given}
        decision = Decision(
            given["diagnosis"],
            given["rulings"],
            given["kept_rois"],
            drawn,
            given["kept_measurements"],
            stated,
        )
        set_consensus(self.user, review, given["basis"], decision)
        return Response(status=204)
