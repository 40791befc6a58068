"""The operation log: every change to a slide's shapes goes through here."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Max, QuerySet

from annotations.changes import Change as Change
from annotations.changes import supersede
from annotations.inserting import insert_shapes
from annotations.models import Operation, Shape
from annotations.models.shapes import STACKING
from slides.models import Slide
from workspace import events
from workspace.errors import UserError
from workspace.models import User

BATCH_SIZE = 2000
PLACES_IN_AN_OPERATION = 10**7
# A larger operation is announced without its shapes, and clients fetch them.
BROADCAST_SHAPES = 200
SHAPE_COLUMNS = {
    "id": "uid",
    "revision": "operation_id",
    "author": "operation__author__username",
    "owner": "owner__username",
    "label": "label_id",
    **{name: name for name in ("kind", "geometry", "note", "details", "stack", "deleted")},
}


def latest_sequence(slide: Slide) -> int:
    return int(slide.operations.aggregate(last=Max("sequence"))["last"] or 0)


def _places_on_top(slide: Slide) -> Iterator[int]:
    """Counted from the sequence: the highest place in use would take a scan of the slide's shapes."""
    return count((latest_sequence(slide) + 1) * PLACES_IN_AN_OPERATION)


def describe_shapes(shapes: QuerySet[Shape]) -> list[dict[str, Any]]:
    """Shapes as clients get them. A serializer would take ten times as long on a large slide."""
    return [dict(zip(SHAPE_COLUMNS, row, strict=True)) for row in shapes.values_list(*SHAPE_COLUMNS.values())]


def describe(operation: Operation) -> dict[str, Any]:
    return {
        "id": operation.pk,
        "sequence": operation.sequence,
        "shapes": describe_shapes(operation.shapes.order_by(*STACKING)),
        "conflicts": operation.conflicts,
    }


def begin(slide: Slide, author: User | None, operation_id: UUID) -> Operation | None:
    """Wait for the slide's turn, and return the operation if it has been applied before."""
    _lock(slide)
    earlier = Operation.objects.filter(pk=operation_id).first()
    if earlier and (earlier.slide_id != slide.pk or earlier.author != author):
        raise UserError("That operation id has been used for another edit.")
    return earlier


@transaction.atomic
def apply(slide: Slide, author: User | None, operation_id: UUID, changes: list[Change]) -> Operation:
    """Apply the changes once, however often they are sent. In a conflict, both versions are kept."""
    if earlier := begin(slide, author, operation_id):
        return earlier
    operation = slide.operations.create(pk=operation_id, author=author)
    supersede(operation, changes, _places_on_top(slide))
    publish(operation)
    return operation


def add_in_bulk(
    slide: Slide,
    author: User | None,
    shapes: Iterable[Shape],
    summary: str = "",
    on_publishing: Callable[[], None] = lambda: None,
) -> Operation:
    """Add many new shapes in short transactions, so that other people's edits are not held up."""
    operation = slide.operations.create(author=author, summary=summary)
    pending, places = iter(shapes), _places_on_top(slide)
    try:
        while batch := list(islice(pending, BATCH_SIZE)):
            for shape in batch:
                shape.slide, shape.operation, shape.owner = slide, operation, author
                shape.stack = next(places)
            insert_shapes(batch)
        with transaction.atomic():
            _lock(slide)
            on_publishing()
            publish(operation)
    except BaseException:
        operation.delete()
        raise
    return operation


def _lock(slide: Slide) -> None:
    """Operations on one slide take turns, so that their sequence has no gaps."""
    Slide.objects.select_for_update().filter(pk=slide.pk).exists()


def publish(operation: Operation) -> None:
    operation.sequence = latest_sequence(operation.slide) + 1
    operation.save()
    with_shapes = operation.shapes.all()[: BROADCAST_SHAPES + 1].count() <= BROADCAST_SHAPES
    payload = describe(operation) if with_shapes else {"id": operation.pk, "sequence": operation.sequence}
    events.publish(events.group_of(Slide, operation.slide_id), {"type": "operation", "operation": payload})
