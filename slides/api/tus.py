"""Resumable uploads by tus 1.0.0, with its creation and termination extensions."""

from base64 import b64decode
from io import BytesIO
from typing import Any

from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response

from slides import uploads
from slides.models import Upload
from workspace import access
from workspace.access import Action
from workspace.api import validated
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer
from workspace.models import Project

CHUNK_TYPE = "application/offset+octet-stream"
TUS_HEADERS = {"Tus-Resumable": "1.0.0", "Cache-Control": "no-store"}


def _header(name: str, kind: Any) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=True)


def _byte_count(request: Request, header: str) -> int:
    value = request.headers.get(header, "")
    if not (value.isdecimal() and len(value) < 19):
        raise UserError(f"The {header} header must be a number of bytes.")
    return int(value)


def _metadata(request: Request) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in request.headers.get("Upload-Metadata", "").split(","))
    try:
        return {key: b64decode(value, validate=True).decode() for key, _, value in pairs}
    except ValueError:
        raise UserError("The values in Upload-Metadata must be UTF-8 in Base64.") from None


class MetadataSerializer(serializers.Serializer[Any]):
    filename = serializers.CharField(trim_whitespace=False)
    batch = serializers.UUIDField(default=None)


class BatchSerializer(serializers.Serializer[Any]):
    batch = serializers.UUIDField()


class UploadsApi(GuardedApi):
    model = Project
    actions = {"POST": Action.CURATE, "OPTIONS": Action.CURATE}

    @extend_schema(
        request=None,
        responses={201: None},
        parameters=[_header("Upload-Length", int), _header("Upload-Metadata", str)],
    )
    def post(self, request: Request, project: Project) -> Response:
        """Begin a tus upload. Metadata: `filename` and, for a slide of several files, a `batch` UUID."""
        metadata = validated(MetadataSerializer, _metadata(request))
        size = _byte_count(request, "Upload-Length")
        upload = uploads.begin(project, self.user, metadata["filename"], size, metadata["batch"])
        return Response(
            status=201, headers={**TUS_HEADERS, "Location": reverse("api-upload", args=[upload.pk])}
        )

    def options(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        about = {"Tus-Version": "1.0.0", "Tus-Extension": "creation,termination"}
        return Response(status=204, headers={**TUS_HEADERS, **about, "Tus-Max-Size": str(uploads.MAX_BYTES)})


class UploadApi(GuardedApi):
    model = Upload
    actions = dict.fromkeys(["HEAD", "PATCH", "DELETE"], Action.OWN)

    def head(self, request: Request, upload: Upload) -> Response:
        return self._state(upload, 200)

    @extend_schema(
        request={CHUNK_TYPE: OpenApiTypes.BINARY},
        responses={204: None},
        parameters=[_header("Upload-Offset", int)],
    )
    def patch(self, request: Request, upload: Upload) -> Response:
        """Send the next piece, of about 8 MB. After the last, `Upload-Job` is the job that adds the slide."""
        access.require(self.user, Action.CURATE, upload)
        if request.content_type != CHUNK_TYPE:
            raise UnsupportedMediaType(request.content_type)
        offset, length = _byte_count(request, "Upload-Offset"), _byte_count(request, "Content-Length")
        try:
            uploads.append(upload, offset, length, request.stream or BytesIO())
        except uploads.WrongOffset:
            return self._state(upload, 409)
        return self._state(upload, 204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, upload: Upload) -> Response:
        """Give up an unfinished upload."""
        uploads.discard(upload)
        return Response(status=204, headers=TUS_HEADERS)

    def _state(self, upload: Upload, status: int) -> Response:
        headers = {"Upload-Offset": str(uploads.received(upload)), "Upload-Length": str(upload.size)}
        if job := uploads.finish_if_alone(upload):
            headers["Upload-Job"] = str(job.pk)
        return Response(status=status, headers={**TUS_HEADERS, **headers})


class FinishBatchApi(GuardedApi):
    model = Project
    actions = {"POST": Action.CURATE}

    @extend_schema(request=BatchSerializer, responses={202: JobSerializer})
    def post(self, request: Request, project: Project) -> Response:
        """Add the slides in a batch whose files have all arrived."""
        job = uploads.finish(project, self.user, validated(BatchSerializer, request.data)["batch"])
        return Response(JobSerializer(job).data, status=202)
