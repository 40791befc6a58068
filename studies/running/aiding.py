"""The aided arm: one model version's overlays, on a tile path that opens no other prediction."""

from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404

from slides.aids import aids
from slides.models import Slide
from slides.tiles.layers import LAYER_KINDS, TileLayer
from studies.models import Reading, Study
from workspace.errors import UserError

PREFIX = "aid"


def _predicted(reading: Reading, slide: Slide) -> list[dict[str, Any]]:
    version = reading.study.aid
    shown = reading.aided and str(slide.pk) in reading.study_case.slides
    return aids().overlays(version, slide) if version and shown else []


def require_overlays(reading: Reading, slides: list[Slide]) -> None:
    """A corrected scale retires a prediction, and an aided reading without its aid would count as aided."""
    missing = [slide for slide in slides if not _predicted(reading, slide)]
    if reading.aided and missing and reading.study.aid:
        aids().predict(reading.study.aid, missing, reading.study.owner)
        raise UserError(
            "The model's overlay for this case has to be made again. Try again in a few minutes, "
            "and tell the researcher if this goes on."
        )


def overlays_for(reading: Reading, slide: Slide) -> list[dict[str, Any]]:
    plain = f"/tiles/{slide.pk}/"
    overlays = _predicted(reading, slide)
    for layer in _layers(overlays):
        layer["dzi_url"] = layer["dzi_url"].replace(plain, f"{plain}{PREFIX}-{reading.pk}.")
    return overlays


def _layers(overlays: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [layer for overlay in overlays for layer in overlay["layers"]]


def open_layer(slide: Slide, key: str) -> TileLayer:
    """The key is a reading's id and, after a dot, the name of the model's own layer."""
    reading_id, _, name = key.partition(".")
    try:
        reading = Reading.objects.get(pk=reading_id, started_at__isnull=False, submitted_at=None)
    except (Reading.DoesNotExist, ValidationError):
        raise Http404 from None
    if f"/tiles/{slide.pk}/{name}.dzi" not in [
        each["dzi_url"] for each in _layers(_predicted(reading, slide))
    ]:
        raise Http404
    prefix, _, own_key = name.partition("-")
    return LAYER_KINDS[prefix].opener(slide, own_key)


def study_aided_by(version: UUID) -> str | None:
    study = Study.objects.filter(aid=version).first()
    return f"it is the aid of the study “{study.title}”" if study else None
