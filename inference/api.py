"""Training, and the versions that it leaves."""

from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from inference.batches import batch_progress, cancel_batch, predict_project
from inference.catalogue import KINDS
from inference.deleting import delete_version
from inference.encoder_choice import require_offered
from inference.exchanging import export_version, import_version
from inference.models import Length, ModelVersion
from inference.planning import plan_training
from inference.reports import worst_examples
from inference.resuming import live_curves
from inference.retraining import set_automatic
from inference.training import start_training, train_job
from inference.versions import (
    VersionSerializer,
    describe_version,
    make_current,
    require_report_sight,
    versions_of,
)
from slides.blinding import blinded_cases
from workspace.access import Action
from workspace.api import validated
from workspace.downloads import Download
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer
from workspace.models import Job, Project


class KindSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(list(KINDS))


class TrainSerializer(KindSerializer):
    slide = serializers.UUIDField(default=None, allow_null=True, help_text="To predict with the new version.")
    length = serializers.ChoiceField(
        Length.choices, default=None, allow_null=True, help_text="By default, that of the last version."
    )
    encoder = serializers.CharField(default=None, help_text="One of the plan's `encoders`.")
    choices = serializers.DictField(
        default=None, help_text="The kind's own settings, as its plan lists them."
    )


class AutomaticSerializer(KindSerializer):
    automatic = serializers.BooleanField()


class ModelFileSerializer(serializers.Serializer[None]):
    file = serializers.FileField()


class CurvesSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    curves = serializers.JSONField(help_text="For each curve's name, pairs of a step and a value.")


class BatchSerializer(serializers.Serializer[Any]):
    slides = serializers.IntegerField()
    done = serializers.IntegerField()
    failed = serializers.IntegerField()
    left = serializers.IntegerField()
    progress = serializers.FloatField()
    status = serializers.CharField()
    failures = serializers.ListField(child=serializers.CharField(), help_text="The first few.")


class TrainApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TRAIN, "PUT": Action.TRAIN}

    @extend_schema(parameters=[KindSerializer], responses=dict)
    def get(self, request: Request, project: Project) -> Response:
        """The plan: what a training would use, what is missing, its settings, and how long it would take."""
        kind = KINDS[validated(KindSerializer, request.query_params)["kind"]]
        automatic = project.auto_trainings.filter(kind=kind.name).exists()
        return Response(plan_training(project, kind, self.user) | {"automatic": automatic})

    @extend_schema(request=TrainSerializer, responses={202: JobSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Train a new version. If the same training already waits or runs, its job is returned."""
        asked = validated(TrainSerializer, request.data)
        slide = project.slides.filter(pk=asked["slide"]).first()
        if asked["slide"] and not slide:
            raise UserError("This project has no slide with that id.")
        require_offered(project, KINDS[asked["kind"]], asked["encoder"])
        given = {name: asked[name] for name in ("length", "encoder", "choices")}
        job = start_training(project, asked["kind"], self.user, slide, **given)
        return Response(JobSerializer(job).data, status=202)

    @extend_schema(request=AutomaticSerializer, responses=AutomaticSerializer)
    def put(self, request: Request, project: Project) -> Response:
        """Switch retraining after new examples on or off."""
        asked = validated(AutomaticSerializer, request.data)
        set_automatic(project, KINDS[asked["kind"]], asked["automatic"])
        return Response(asked)


class CurvesApi(GuardedApi):
    model = Job
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=CurvesSerializer)
    def get(self, request: Request, job: Job) -> Response:
        """The curves of a training so far."""
        if job.kind != train_job.name:
            raise UserError("This job is not a training.")
        kept = ModelVersion.objects.filter(pk=job.pk).values_list("curves", flat=True).first()
        return Response({"kind": job.params["kind"], "curves": kept or live_curves(job)})


class VersionsApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TRAIN}
    parser_classes = [MultiPartParser]

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's model versions and their scores, newest first."""
        blinded = blinded_cases(self.user).filter(project=project).exists()
        return Response([describe_version(each, for_blinded=blinded) for each in versions_of(project)])

    @extend_schema(request=ModelFileSerializer, responses={201: VersionSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Import a model that another installation exported."""
        upload = validated(ModelFileSerializer, request.data)["file"]
        return Response(describe_version(import_version(project, upload.file, self.user)), status=201)


class ReportApi(GuardedApi):
    model = ModelVersion
    actions = {"GET": Action.VIEW_FINDINGS, "DELETE": Action.TRAIN}

    @extend_schema(responses=dict)
    def get(self, request: Request, version: ModelVersion) -> Response:
        """The version as it is listed, with its `curves` and its `worst` examples."""
        require_report_sight(self.user, version)
        worst = worst_examples(version, self.user)
        return Response(describe_version(version) | {"curves": version.curves, "worst": worst})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, version: ModelVersion) -> Response:
        """Delete the version and its predictions, unless something depends on it."""
        delete_version(version)
        return Response(status=204)


class ExportApi(GuardedApi):
    model = ModelVersion
    actions = {"GET": Action.TRAIN}

    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, version: ModelVersion) -> Download:
        """The model as a file for another installation. It names no patient or slide."""
        require_report_sight(self.user, version)
        file = TemporaryFile(dir=settings.HOME)  # noqa: SIM115 (the response closes it)
        export_version(version, file)
        file.seek(0)
        return Download(file, f"{version.kind}-version-{version.number}.zip")


class MakeCurrentApi(GuardedApi):
    model = ModelVersion
    actions = {"POST": Action.TRAIN}

    @extend_schema(request=None, responses=VersionSerializer)
    def post(self, request: Request, version: ModelVersion) -> Response:
        """Make this the version that predicts."""
        make_current(version)
        blinded = blinded_cases(self.user).filter(project=version.project_id).exists()
        return Response(describe_version(version, for_blinded=blinded))


class BatchApi(GuardedApi):
    model = ModelVersion
    actions = {"GET": Action.VIEW_FINDINGS, "POST": Action.TRAIN, "DELETE": Action.TRAIN}

    @extend_schema(responses=BatchSerializer)
    def get(self, request: Request, version: ModelVersion) -> Response:
        """How far the version has come with the slides that it was asked to predict."""
        return Response(batch_progress(version))

    @extend_schema(request=None, responses={202: BatchSerializer})
    def post(self, request: Request, version: ModelVersion) -> Response:
        """Predict every slide of the project that suits the version and has no prediction from it."""
        predict_project(version, self.user)
        return Response(batch_progress(version), status=202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, version: ModelVersion) -> Response:
        """Stop. What has been predicted stays."""
        cancel_batch(version)
        return Response(status=204)
