"""The operation log: every change to a slide's shapes goes through here."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from annotations.models import Operation, Shape
from slides.models import Slide
from workspace import events
from workspace.errors import UserError
from workspace.models import User

BATCH_SIZE = 2000
# A larger operation is announced without its shapes, and clients fetch them.
BROADCAST_SHAPES = 200


@dataclass(frozen=True)
class Change:
    shape: UUID
    # The operation that made the version which the client saw, or None for a new shape. A version
    # number would not do: after a conflict, two clients count on from the same one.
    base: UUID | None
    # The shape's kind, label_id, geometry, note and details, or None to delete it.
    state: dict[str, Any] | None


def latest_sequence(slide: Slide) -> int:
    return int(slide.operations.aggregate(last=Max("sequence"))["last"] or 0)


def describe_shapes(shapes: QuerySet[Shape]) -> list[dict[str, Any]]:
    """Shapes as clients get them. A serializer would take ten times as long on a large slide."""
    columns = {
        "id": "uid",
        "revision": "operation_id",
        "author": "operation__author__username",
        "owner": "owner__username",
        "label": "label_id",
        **{name: name for name in ("kind", "geometry", "note", "details", "deleted")},
    }
    return [dict(zip(columns, row, strict=True)) for row in shapes.values_list(*columns.values())]


def describe(operation: Operation) -> dict[str, Any]:
    return {
        "id": operation.pk,
        "sequence": operation.sequence,
        "shapes": describe_shapes(operation.shapes.order_by("id")),
        "conflicts": operation.conflicts,
    }


@transaction.atomic
def apply(slide: Slide, author: User | None, operation_id: UUID, changes: list[Change]) -> Operation:
    """Apply the changes once, however often they are sent. In a conflict, both versions are kept."""
    _lock(slide)
    if earlier := Operation.objects.filter(pk=operation_id).first():
        if earlier.slide_id != slide.pk or earlier.author != author:
            raise UserError("That operation id has been used for another edit.")
        return earlier
    if len({change.shape for change in changes}) < len(changes):
        raise UserError("An operation can change each shape only once.")
    operation = slide.operations.create(pk=operation_id, author=author)
    for change in changes:
        _apply_change(operation, change)
    _publish(operation, with_shapes=len(changes) <= BROADCAST_SHAPES)
    return operation


def add_in_bulk(slide: Slide, author: User | None, shapes: Iterable[Shape]) -> Operation:
    """Add many new shapes in short transactions, so that other people's edits are not held up."""
    operation = slide.operations.create(author=author)
    pending = iter(shapes)
    try:
        while batch := list(islice(pending, BATCH_SIZE)):
            for shape in batch:
                shape.slide, shape.operation, shape.owner = slide, operation, author
            Shape.objects.bulk_create(batch)
        with transaction.atomic():
            _lock(slide)
            _publish(operation, with_shapes=False)
    except BaseException:
        operation.delete()
        raise
    return operation


def _lock(slide: Slide) -> None:
    """Operations on one slide take turns, so that their sequence has no gaps."""
    Slide.objects.select_for_update().filter(pk=slide.pk).exists()


def _apply_change(operation: Operation, change: Change) -> None:
    versions, author = operation.slide.shapes, operation.author
    # Edits that were queued behind a conflicting one follow it to its copy.
    seen = versions.filter(
        Q(uid=change.shape) | Q(forked_from=change.shape), Q(operation_id=change.base)
    ).first()
    uid = seen.uid if seen else change.shape
    latest = versions.filter(uid=uid, latest=True).first()

    if latest and latest != seen and not latest.deleted:
        copy = uuid5(operation.pk, str(uid)) if change.state else None
        operation.conflicts.append({"shape": str(uid), "copy": copy and str(copy)})
        if copy and change.state:
            versions.create(
                operation=operation, owner=author, uid=copy, forked_from=change.shape, **change.state
            )
        return
    if latest is None:
        if change.state:
            versions.create(operation=operation, owner=author, uid=uid, **change.state)
        return
    if latest != seen and change.state:
        # Somebody deleted it meanwhile. The edit brings it back, since nothing drawn may be lost.
        operation.conflicts.append({"shape": str(uid), "copy": str(uid)})
    versions.filter(pk=latest.pk).update(latest=False)
    versions.create(
        operation=operation,
        owner_id=latest.owner_id,
        uid=uid,
        version=latest.version + 1,
        forked_from=latest.forked_from,
        **(
            change.state
            or {"deleted": True, "kind": latest.kind, "label_id": latest.label_id, "geometry": {}}
        ),
    )


def _publish(operation: Operation, with_shapes: bool) -> None:
    operation.sequence = latest_sequence(operation.slide) + 1
    operation.save()
    payload = describe(operation) if with_shapes else {"id": operation.pk, "sequence": operation.sequence}
    events.publish(events.group_of(Slide, operation.slide_id), {"type": "operation", "operation": payload})
