from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inference.catalogue import KINDS
from inference.models import Length, ModelVersion
from inference.training import start_training
from inference.versions import VersionSerializer, make_current, versions_of
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer
from workspace.models import Project


class TrainSerializer(serializers.Serializer[None]):
    kind = serializers.ChoiceField(list(KINDS))
    slide = serializers.UUIDField(default=None, allow_null=True, help_text="To predict with the new version.")
    length = serializers.ChoiceField(
        Length.choices, default=None, allow_null=True, help_text="By default, that of the last version."
    )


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
