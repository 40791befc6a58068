"""Turning an operation's changes into new versions, so that nothing drawn is ever lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid5

from annotations.blinding import readers_of
from annotations.models import Label, Operation, Shape
from workspace.errors import UserError


@dataclass(frozen=True)
class Change:
    shape: UUID
    # The operation that made the version which the client saw, or None for a new shape. A version
    # number would not do: after a conflict, two clients count on from the same one.
    base: UUID | None
    # The shape's kind, label_id, geometry, note and details, or None to delete it.
    state: dict[str, Any] | None
    # The shape that a new one was cut from, whose place in the stack it takes.
    piece_of: UUID | None = None


def supersede(operation: Operation, changes: list[Change], places: Iterator[int]) -> None:
    slide = operation.slide
    if len({change.shape for change in changes}) < len(changes):
        raise UserError("An operation can change each shape only once.")
    heads = slide.shapes.filter(latest=True).defer("geometry")
    named = {uid for change in changes for uid in (change.shape, change.piece_of) if uid}
    latest = {shape.uid: shape for shape in heads.filter(uid__in=named)}
    readers = readers_of(slide.pk)
    lost_labels = _lost_labels(operation, changes)
    versions: dict[UUID, Shape] = {}
    replaced = []
    for change in changes:
        head, state = latest.get(change.shape), change.state
        if head and change.base and head.operation_id != change.base:
            # Edits that were queued behind a conflicting one follow it to its copy.
            fork = slide.shapes.filter(operation=change.base, forked_from=change.shape).first()
            if fork and not slide.shapes.filter(uid=change.shape, operation=change.base).exists():
                head = heads.get(uid=fork.uid)
        if state and state.get("label_id") in lost_labels:
            state = state | {"label_id": None}
            operation.conflicts.append({"shape": str(change.shape), "copy": str(change.shape)})
        people = {operation.author_id, head.owner_id} if head else set()
        foreign = len(people) > 1 and bool(people & readers)
        version = _next_version(operation, change, state, head, foreign)
        if version is None:
            continue
        origin = head or (change.piece_of and latest.get(change.piece_of))
        version.stack = origin.stack if origin else next(places)
        if versions.setdefault(version.uid, version) is not version:
            raise UserError("An operation can change each shape only once.")
        if head and head.uid == version.uid:
            replaced.append(head.pk)
    Shape.objects.filter(pk__in=replaced).update(latest=False)
    Shape.objects.bulk_create(versions.values())


def _next_version(
    operation: Operation, change: Change, state: dict[str, Any] | None, head: Shape | None, foreign: bool
) -> Shape | None:
    """`foreign` says that the shape is another's, and that an independent reading keeps the two apart."""
    made: dict[str, Any] = {"slide": operation.slide, "operation": operation, "owner_id": operation.author_id}
    if head is None:
        return Shape(uid=change.shape, **made, **state) if state else None
    is_stale = head.operation_id != change.base
    if foreign or (is_stale and not head.deleted):
        copy = uuid5(operation.pk, str(head.uid))
        conflict = {"shape": str(head.uid), "copy": str(copy) if state else None}
        operation.conflicts.append(conflict | {"reading": True} if foreign else conflict)
        return Shape(uid=copy, forked_from=change.shape, **made, **state) if state else None
    if is_stale and state:
        # Somebody deleted it meanwhile, and the edit brings it back.
        operation.conflicts.append({"shape": str(head.uid), "copy": str(head.uid)})
    made |= {"owner_id": head.owner_id, "version": head.version + 1, "forked_from": head.forked_from}
    gone = {"deleted": True, "kind": head.kind, "label_id": head.label_id, "geometry": {}}
    return Shape(uid=head.uid, **made, **(state or gone))


def _lost_labels(operation: Operation, changes: list[Change]) -> set[UUID]:
    """Labels that were removed while the author was offline. Their shapes are kept without one."""
    wanted = {change.state["label_id"] for change in changes if change.state and change.state.get("label_id")}
    projects = dict(Label.objects.filter(pk__in=wanted).values_list("pk", "project"))
    if any(project != operation.slide.project_id for project in projects.values()):
        raise UserError("That label is not one of this project's.")
    return wanted - projects.keys()
