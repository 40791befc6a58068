"""Changing a project's labels. A label's code never changes, since models know it by that."""

from typing import Any

from django.db import transaction
from django.db.models import ProtectedError, Q, RestrictedError

from annotations.consensus import is_in_a_reading
from annotations.models import Label
from workspace.errors import UserError
from workspace.models import Project


class InHistoryError(UserError):
    """The label is on no mark now, but on earlier versions of some."""


def _locked_labels(label: Label) -> list[Label]:
    """The project's labels. Edits take turns, or two could make a loop of parents between them."""
    return list(Project.objects.select_for_update().get(pk=label.project_id).labels.all())


@transaction.atomic
def save_label(label: Label, **changes: Any) -> Label:
    """Add or change a label. A `position` counts from 0, and the others make room."""
    labels = _locked_labels(label)
    label = next((each for each in labels if each == label), label)
    position = changes.pop("position", labels.index(label) if label in labels else len(labels))
    others = [each for each in labels if each != label]
    if label in labels and changes.get("kind", label.kind) != label.kind:
        raise UserError("A label cannot change between areas and points. Add another label instead.")
    for field, value in changes.items():
        setattr(label, field, value)
    label.name = " ".join(label.name.split())
    if "name" in changes:
        _check_name(label, others)
    _check_parent(label, others)
    label.save()
    others.insert(position, label)
    for index, each in enumerate(others):
        each.position = index
    Label.objects.bulk_update(others, ["position"])
    return label


def _check_name(label: Label, others: list[Label]) -> None:
    # Imports find a label by its name or its code.
    for other in others:
        if label.name.casefold() in (other.name.casefold(), other.code.casefold()):
            raise UserError(f"“{label.name}” already means the label “{other.name}”. Choose another name.")


def _check_parent(label: Label, others: list[Label]) -> None:
    by_id = {other.pk: other for other in others}
    ancestor = label.parent_id
    while ancestor:
        if ancestor == label.pk:
            raise UserError(f"“{label.name}” cannot be part of itself, or of one of its own parts.")
        if ancestor not in by_id or by_id[ancestor].kind != label.kind:
            raise UserError(f"“{label.name}” can only be part of another {label.kind} label of this project.")
        ancestor = by_id[ancestor].parent_id


@transaction.atomic
def remove_label(label: Label, from_history: bool = False) -> None:
    """Remove a label that no mark has. With `from_history`, earlier versions of marks lose it too."""
    _locked_labels(label)
    if label.code:
        raise UserError(
            f"“{label.name}” is built in, and models and measurements rely on it. "
            "You can rename it, hide it or move it down the list."
        )
    in_use = label.shapes.filter(Q(latest=True, deleted=False) | Q(operation__sequence=None))
    if slides := in_use.values("slide").distinct().count():
        raise UserError(
            f"“{label.name}” cannot be removed: marks on {slides:,} slide{'s' * (slides > 1)} have it. "
            "Relabel or delete them first, or rename the label."
        )
    if is_in_a_reading(label):
        raise UserError(
            f"“{label.name}” cannot be removed: submitted independent readings have it, and they never "
            "change. You can rename it, hide it or move it down the list."
        )
    if not from_history and label.shapes.exists():
        raise InHistoryError(
            f"No mark has “{label.name}” now, but some once did. "
            "If it is removed and they are restored from the history, they come back without a label."
        )
    label.shapes.update(label=None)
    label.children.update(parent=label.parent_id)
    try:
        label.delete()
    except (ProtectedError, RestrictedError):
        raise UserError(f"“{label.name}” cannot be removed: other work in the project uses it.") from None
