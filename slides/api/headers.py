"""What a slide's file says beside its pixels. All of it can identify a patient."""

from typing import Any

import simplejpeg
from django.http import Http404, HttpResponse
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.models import Slide
from slides.reading import inspect_slide, open_slide
from workspace.access import Action
from workspace.downloads import NEVER_STORED
from workspace.guards import GuardedApi


class HeaderSerializer(serializers.Serializer[Any]):
    mpp = serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text="The file's own.")
    images = serializers.DictField(child=serializers.CharField(), help_text="URLs, by name.")
    properties = serializers.DictField(child=serializers.CharField())


class HeaderApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses=HeaderSerializer)
    def get(self, request: Request, slide: Slide) -> Response:
        """The file's header text, and where its label and macro images are."""
        info = inspect_slide(slide.source_path)
        images = {name: reverse("api-slide-image", args=[slide.pk, name]) for name in info.associated_images}
        return Response(
            {"mpp": info.mpp, "images": images, "properties": info.properties}, headers=NEVER_STORED
        )


class AssociatedImageApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS}

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, slide: Slide, name: str) -> HttpResponse:
        """A photograph that the scanner took, such as `label` or `macro`."""
        if name not in inspect_slide(slide.source_path).associated_images:
            raise Http404
        with open_slide(slide.source_path) as reader:
            jpeg = simplejpeg.encode_jpeg(reader.associated_image(name), 90)
        return HttpResponse(jpeg, content_type="image/jpeg", headers=NEVER_STORED)
