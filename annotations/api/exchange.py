"""Importing and exporting annotation files."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZipFile

from django.core.files.uploadedfile import UploadedFile
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import exporting, transfers
from annotations.formats.placing import NeedsChoice
from annotations.formats.reading import MAX_BYTES, TOO_BIG
from annotations.import_plan import CELLS, FITS, ORIGINS, Choices, plan_import
from annotations.import_report import preview
from annotations.importing import import_annotations, import_upload
from slides.models import Slide
from workspace import access, jobs
from workspace.access import Action
from workspace.api import validated
from workspace.downloads import Download
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer
from workspace.models import Job, Project


class AnnotationImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(allow_empty_file=True)
    legend = serializers.FileField(required=False, help_text="For a mask: the JSON that names its values.")
    mode = serializers.ChoiceField(
        ["import", "preview", "job"],
        default="import",
        help_text="A preview changes nothing. A job answers 202.",
    )
    label = serializers.CharField(required=False, allow_blank=True, help_text="For shapes without one.")  # type: ignore[assignment]
    labels = serializers.JSONField(required=False, help_text='Such as {"Tumor": "Dermal melanoma nest"}')
    rois = serializers.JSONField(required=False, help_text='Groups to import as ROIs, such as ["Region"]')
    skip = serializers.JSONField(required=False, help_text="Groups to leave out.")
    complete = serializers.BooleanField(default=False, help_text="All of their kind on the slide are marked.")
    origin = serializers.ChoiceField(ORIGINS, required=False, allow_blank=True)
    fit = serializers.ChoiceField(FITS, required=False, allow_blank=True)
    centre = serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, required=False)
    keep_outside = serializers.BooleanField(default=False)
    cells = serializers.ChoiceField(CELLS, required=False, help_text="What to store as a set of cells.")

    def validate_file(self, file: "UploadedFile[bytes]") -> "UploadedFile[bytes]":
        if (file.size or 0) > MAX_BYTES:
            raise UserError(TOO_BIG)
        return file

    validate_legend = validate_file

    def validate_labels(self, value: Any) -> Any:
        return serializers.DictField(child=serializers.CharField(allow_blank=True)).run_validation(value)

    def validate_rois(self, value: Any) -> Any:
        return serializers.ListField(child=serializers.CharField()).run_validation(value)

    validate_skip = validate_rois


class AnnotationExportSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(list(exporting.SUFFIXES))
    downsample = serializers.FloatField(min_value=1, default=None, allow_null=True, help_text="For a mask.")


class ImportApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.ANNOTATE}
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=AnnotationImportSerializer, responses={200: OpenApiTypes.OBJECT, 202: JobSerializer}
    )
    def post(self, request: Request, slide: Slide) -> Response:
        """Import a file of annotations as your own shapes, all or none."""
        given = validated(AnnotationImportSerializer, request.data)
        folder, mode = transfers.new_folder(uuid4()), given.pop("mode")
        job = None
        try:
            path = _save(folder, given.pop("file"), given.pop("legend", None))
            choices = Choices(**given)
            if mode == "preview":
                return Response(preview(plan_import(slide, path, self.user, choices), slide))
            if mode == "import":
                return Response(import_annotations(slide, path, self.user, choices))
            what: dict[str, Any] = {
                "slide": slide.pk,
                "folder": folder.name,
                "name": path.name,
                "choices": asdict(choices),
            }
            title = f"Import annotations onto {slide.name}"
            job = jobs.submit(import_upload, slide.project, title, user=self.user, **what)
            return Response(JobSerializer(job).data, status=202)
        except NeedsChoice as error:
            return Response({"detail": str(error), "choice": error.choice}, status=400)
        finally:
            if job is None:
                shutil.rmtree(folder)


def _save(folder: Path, file: "UploadedFile[bytes]", legend: "UploadedFile[bytes] | None") -> Path:
    name = Path(file.name or "file")
    path = folder / f"{exporting.file_stem(name.stem)}.{exporting.file_stem(name.suffix[1:20])}".rstrip(".")
    for upload, target in ((legend, path.with_suffix(".json")), (file, path)):
        if upload is not None:
            with target.open("wb") as saved:
                saved.writelines(upload.chunks())
    return path


class ExportApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(
        parameters=[AnnotationExportSerializer], responses={(200, "application/octet-stream"): bytes}
    )
    def get(self, request: Request, slide: Slide) -> Download:
        """The shapes that you may see. A mask comes in a zip with its legend. See the `X-Notes` header."""
        given = validated(AnnotationExportSerializer, request.query_params)
        # The open file outlives its folder, and goes when the response has been sent.
        with tempfile.TemporaryDirectory(dir=transfers.new_folder("downloads")) as folder:
            out = Path(folder, exporting.file_stem(slide.name) + exporting.SUFFIXES[given["format"]])
            done = exporting.export_slide(slide, self.user, out=out, **given)
            if len(done["files"]) > 1:
                with ZipFile(out := out.with_suffix(".zip"), "w") as archive:
                    for file in done["files"]:
                        archive.write(file, Path(file).name)
            download = Download(out.open("rb"), out.name)
            download["X-Notes"] = json.dumps(done["notes"])
            return download


class ProjectExportApi(GuardedApi):
    model = Project
    actions = {"POST": Action.VIEW_FINDINGS}

    @extend_schema(request=AnnotationExportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Start packing the shapes of all slides. The job's result is the `url` of a zip, kept for a day."""
        given = validated(AnnotationExportSerializer, request.data)
        key = f"{self.user.pk} {given['format']} {given['downsample']}"
        job = jobs.submit(
            exporting.export_for_download, project, "Export annotations", user=self.user, key=key, **given
        )
        return Response(JobSerializer(job).data, status=202)


class ExportedApi(GuardedApi):
    model = Job
    # It holds what its maker may see, which can be more than a blinded colleague may.
    actions = {"GET": Action.OWN}

    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, job: Job) -> Download:
        """The zip that your export job made."""
        access.require(self.user, Action.VIEW_FINDINGS, job)
        path = transfers.folder_of(job.pk) / exporting.PROJECT_ARCHIVE
        if not path.is_file():
            raise UserError("This job has no file. Exports are kept for a day: start another.")
        name = f"{exporting.file_stem(job.project.name)}-{job.params['format']}.zip"
        return Download(path.open("rb"), name)
