"""Storing corrections to a slide's slices, and taking them back."""

from collections.abc import Sequence
from typing import Any

import shapely
from django.db import transaction

from slides.models import Slice, Slide
from slides.slice_geometry import Slices
from workspace.errors import UserError
from workspace.models import User

MAX_SLICES = 500


class SlicesChanged(UserError):
    def __init__(self) -> None:
        super().__init__("Someone else has just changed these slices. Look at them, and try again.")


def outlines_of(slide: Slide) -> Slices:
    return [shapely.MultiPolygon(list(shapely.get_parts(piece.outline))) for piece in slide.slices.all()]


@transaction.atomic
def correct(slide: Slide, outlines: Slices, author: User) -> None:
    """Replace the slices, unless they have changed since `slide` was read."""
    if len(outlines) > MAX_SLICES:
        raise UserError(f"A slide can have at most {MAX_SLICES} slices. Merge or delete some.")
    _lock(slide)
    before = [piece.geometry for piece in slide.slices.all()]
    correction = slide.slice_corrections.create(author=author, before=before)
    _store(slide, [shapely.geometry.mapping(outline) for outline in outlines], correction.pk)


@transaction.atomic
def undo(slide: Slide) -> None:
    """The earlier version returns, and with it the predictions that were made for it."""
    _lock(slide)
    latest = slide.slice_corrections.order_by("pk").last()
    if latest is None:
        raise UserError("There is nothing to undo: these are the slices as they were found.")
    latest.delete()
    earlier = slide.slice_corrections.order_by("pk").values_list("pk", flat=True).last()
    _store(slide, latest.before, earlier or 0)


def _lock(slide: Slide) -> None:
    if Slide.objects.select_for_update().get(pk=slide.pk).slices_version != slide.slices_version:
        raise SlicesChanged


def _store(slide: Slide, geometries: Sequence[Any], version: int) -> None:
    slide.slices.all().delete()
    Slice.objects.bulk_create(
        Slice(slide=slide, number=number, geometry=geometry) for number, geometry in enumerate(geometries, 1)
    )
    slide.slices_version = version
    slide.save(update_fields=["slices_version"])
