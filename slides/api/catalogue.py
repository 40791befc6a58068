"""Slides, cases and diagnoses."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from slides.blinding import require_sight, withhold_findings
from slides.importing import start_pyramid
from slides.models import H_AND_E, Case, Diagnosis, Slide
from slides.regrouping import change_patient, move_slide
from slides.removing import remove_case, remove_slide
from slides.sheets.values import MAX_AGE, Values
from workspace.access import Action
from workspace.api import Pages, paginated, validated
from workspace.errors import UserError
from workspace.guards import GuardedApi
from workspace.jobs import JobSerializer
from workspace.models import Project

Row = TypeVar("Row", Slide, Case)


def _save_only(row: Row, changes: dict[str, Any]) -> Row:
    """Saving every field would undo what a colleague or a job has changed meanwhile."""
    for name, value in changes.items():
        setattr(row, name, value)
    row.save(update_fields=[*changes, "sort_key"] if "name" in changes else changes)
    return row


@transaction.atomic
def _patch(request: Request, row: Row, kind: type[serializers.ModelSerializer[Row]]) -> Response:
    # Held from the check that a name is free until the name is taken.
    Project.objects.select_for_update().get(pk=row.project_id)
    serializer = kind(row, request.data, partial=True)
    serializer.is_valid(raise_exception=True)
    serializer.save()
    return Response(serializer.data)


class ImageSerializer(serializers.ModelSerializer[Slide]):
    """All that the viewer needs, and nothing that identifies a patient."""

    mpp = serializers.ListField(child=serializers.FloatField(), allow_null=True, read_only=True)
    dzi_url = serializers.CharField(read_only=True)

    class Meta:
        model = Slide
        fields = ["id", "width", "height", "bounds", "mpp", "dzi_url", "stain", "synthetic"]


class SlideSerializer(ImageSerializer):
    stain = serializers.CharField(max_length=50, allow_blank=True, help_text="Empty means H&E.")

    class Meta:
        model = Slide
        fields = [
            *ImageSerializer.Meta.fields,
            *("name", "project", "case", "block", "level", "format", "ready", "scale_entered"),
        ]
        # The name is how a second import knows the file.
        read_only_fields = [name for name in fields if name not in ("case", "block", "level", "stain")]

    def validate_stain(self, typed: str) -> str:
        slide: Any = self.instance
        in_use = slide.project.slides.exclude(pk=slide.pk).values_list("stain", flat=True).distinct()
        return str(Values(in_use).read("stain", typed) or H_AND_E)

    def validate_case(self, case: Case) -> Case:
        slide: Any = self.instance
        if case.project_id != slide.project_id:
            self.fields["case"].fail("does_not_exist", pk_value=case.pk)
        return case

    def update(self, slide: Slide, changes: dict[str, Any]) -> Slide:
        if "case" in changes:
            move_slide(slide, changes.pop("case"))
        return _save_only(slide, changes)


class CaseSerializer(serializers.ModelSerializer[Case]):
    patient = serializers.CharField(source="patient.code", max_length=255)
    split = serializers.CharField(source="patient.split", read_only=True)
    blinded = serializers.BooleanField(read_only=True, help_text="If so, `diagnosis` is withheld from you.")

    class Meta:
        model = Case
        fields = ["id", "name", "patient", "split", "site", "procedure", "age", "sex", "diagnosis", "slides"]
        fields += ["blinded"]
        read_only_fields = ["slides"]
        extra_kwargs = {"age": {"max_value": MAX_AGE}}

    def validate_name(self, name: str) -> str:
        case: Any = self.instance
        if case.project.cases.exclude(pk=case.pk).filter(name=name).exists():
            raise UserError(f"There is already a case called {name}. To join the two, move the slides to it.")
        return name

    def validate_diagnosis(self, diagnosis: Diagnosis | None) -> Diagnosis | None:
        case: Any = self.instance
        if diagnosis and diagnosis.project_id != case.project_id:
            raise serializers.ValidationError("That diagnosis is not on this project's list.")
        return diagnosis

    def update(self, case: Case, changes: dict[str, Any]) -> Case:
        if "patient" in changes:
            change_patient(case, changes.pop("patient")["code"])
        return _save_only(case, changes)


class CaseNameSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=255)


class SlidesApi(GuardedApi):
    model = Project
    actions = {"GET": Action.VIEW_FINDINGS}
    pagination_class = Pages

    @extend_schema(responses=SlideSerializer(many=True))
    def get(self, request: Request, project: Project) -> Response:
        """The project's slides, by name."""
        return paginated(self, project.slides.order_by("name", "pk"), SlideSerializer)


class SlideApi(GuardedApi):
    model = Slide
    actions = {"GET": Action.VIEW_FINDINGS, "PATCH": Action.CURATE, "DELETE": Action.CURATE}

    @extend_schema(responses=SlideSerializer)
    def get(self, request: Request, slide: Slide) -> Response:
        """One slide."""
        return Response(SlideSerializer(slide).data)

    @extend_schema(request=SlideSerializer, responses=SlideSerializer)
    def patch(self, request: Request, slide: Slide) -> Response:
        """Change the block, level or stain, or move the slide to another case."""
        return _patch(request, slide, SlideSerializer)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slide: Slide) -> Response:
        """Remove a slide that no work depends on, with its uploaded files, but none registered in place."""
        remove_slide(slide)
        return Response(status=204)


class PrepareSlideApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.CURATE}

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, slide: Slide) -> Response:
        """Try again to build the zoom levels of a slide that is not ready."""
        return Response(JobSerializer(start_pyramid(slide, self.user)).data, status=202)


class MoveSlideApi(GuardedApi):
    model = Slide
    actions = {"POST": Action.CURATE}

    @extend_schema(request=CaseNameSerializer, responses=SlideSerializer)
    def post(self, request: Request, slide: Slide) -> Response:
        """Move the slide to the case of this name. A new name starts a case of the same patient."""
        name = validated(CaseNameSerializer, request.data)["name"]
        with transaction.atomic():
            case, _ = slide.project.cases.get_or_create(name=name, defaults={"patient": slide.case.patient})
            move_slide(slide, case)
        return Response(SlideSerializer(slide).data)


class CaseApi(GuardedApi):
    model = Case
    actions = {"GET": Action.VIEW_FINDINGS, "PATCH": Action.CURATE, "DELETE": Action.CURATE}

    @extend_schema(responses=CaseSerializer)
    def get(self, request: Request, case: Case) -> Response:
        """One case."""
        withhold_findings(self.user, [case])
        return Response(CaseSerializer(case).data)

    @extend_schema(request=CaseSerializer, responses=CaseSerializer)
    def patch(self, request: Request, case: Case) -> Response:
        """Change a case, such as its reference diagnosis."""
        if isinstance(request.data, Mapping) and "diagnosis" in request.data:
            require_sight(self.user, "Submit your reading before you change the reference.", pk=case.pk)
        withhold_findings(self.user, [case])
        return _patch(request, case, CaseSerializer)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, case: Case) -> Response:
        """Remove a case and all its slides, or nothing if any work depends on them."""
        remove_case(case)
        return Response(status=204)
