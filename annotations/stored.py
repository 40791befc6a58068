"""A slide and its shapes in the terms of the file formats."""

from collections.abc import Iterator
from itertools import islice

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from annotations.blinding import shapes_seen_by
from annotations.formats.contents import Feature, Frame
from annotations.formats.outlines import BATCH_SIZE, from_geojson
from annotations.shapes import standing_shapes
from slides.models import Slide
from workspace.models import User


def frame_of(slide: Slide) -> Frame:
    return Frame(slide.width, slide.height, tuple(slide.bounds), slide.mpp)


def stored_features(slide: Slide, user: User | None) -> Iterator[list[Feature]]:
    """In batches, in drawing order. A command has no user, and sees everyone's."""
    shapes = standing_shapes().filter(slide=slide)
    if user:
        shapes &= shapes_seen_by(user, slide)
    # The keys first: sorting whole rows would copy every geometry, and an open query would hold up writers.
    keys = iter(list(shapes.values_list("pk", flat=True)))
    columns = ("label__name", "note", "kind", "label__colour", "details", "uid", "owner__username")
    while batch := list(islice(keys, BATCH_SIZE)):
        rows = shapes.model.objects.filter(pk__in=batch).values_list(
            "pk", Cast("geometry", TextField()), *columns
        )
        features = {
            pk: Feature(
                from_geojson(orjson.loads(geometry)),
                label or "",
                note,
                kind,
                colour or "",
                details,
                id=str(uid),
                author=owner or "",
            )
            for pk, geometry, label, note, kind, colour, details, uid, owner in rows
        }
        yield [features[pk] for pk in batch]
