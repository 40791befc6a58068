"""Who changed what, and going back. Going back is one more operation, so it can be taken back in turn."""

from collections import Counter, defaultdict
from typing import Any
from uuid import UUID

from django.db import connection, models, transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.fields.json import KT

from annotations import operations
from annotations.blinding import is_blinded, shapes_seen_by
from annotations.models import Operation, Shape
from slides.models import Slide
from workspace.errors import UserError
from workspace.models import User

PAGE = 30
NOUNS = {"roi": "ROI", "breslow": "Breslow", "mark": "unlabelled"}


def recent_operations(user: User, slide: Slide, before: int | None) -> list[dict[str, Any]]:
    """A page of the slide's operations, newest first, each with what it did in words."""
    log = slide.operations.filter(sequence__lt=before) if before else slide.operations.exclude(sequence=None)
    if is_blinded(user, slide.case_id):
        log = log.filter(author=user)
    page = list(log.select_related("author").order_by("-sequence")[:PAGE])
    groups = Shape.objects.filter(operation__in=page).annotate(
        is_new=Q(version=1), origin=KT("details__origin")
    )
    done: defaultdict[UUID, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    alike = groups.values("operation", "is_new", "deleted", "kind", "label__name", "origin")
    for group in alike.annotate(count=Count("pk")):
        verb = "deleted" if group["deleted"] else "added" if group["is_new"] else "changed"
        noun = (group["kind"] == "mark" and group["label__name"]) or NOUNS.get(group["kind"], group["kind"])
        if group["is_new"] and group["origin"]:
            noun = f"{noun} (from {group['origin']})"
        done[group["operation"]][verb][noun] += group["count"]
    return [
        {
            "sequence": operation.sequence,
            "author": operation.author.username if operation.author else None,
            "created_at": operation.created_at,
            "summary": operation.summary or _in_words(done[operation.pk]),
            "conflict": bool(operation.conflicts),
        }
        for operation in page
    ]


def _in_words(done: dict[str, Counter[str]]) -> str:
    phrases = [
        f"{verb} {', '.join(f'{count:,} {noun}' for noun, count in nouns.most_common())}"
        if len(nouns) <= 3
        else f"{verb} {nouns.total():,} shapes"
        for verb, nouns in sorted(done.items())
    ]
    sentence = "; ".join(phrases) or "changed nothing"
    return sentence[0].upper() + sentence[1:]


def versions_at(shapes: QuerySet[Shape], sequence: int) -> QuerySet[Shape]:
    """Of these versions, those that stood after the operation with that sequence number."""
    later = Shape.objects.filter(
        slide=OuterRef("slide"),
        uid=OuterRef("uid"),
        version__gt=OuterRef("version"),
        operation__sequence__lte=sequence,
    )
    return shapes.filter(~Exists(later), operation__sequence__lte=sequence, deleted=False)


def restore(slide: Slide, user: User, operation_id: UUID, sequence: int) -> Operation:
    """Put the slide back as it was after that operation. 0 is the bare slide."""
    changed = shapes_seen_by(user, slide).filter(latest=True, operation__sequence__gt=sequence)
    summary = f"Restored the slide to edit {sequence}" if sequence else "Cleared the slide"
    return _rewind(slide, user, operation_id, changed, sequence, summary)


def take_back(slide: Slide, user: User, operation_id: UUID, sequence: int) -> Operation:
    """Reverse one operation, except on shapes that have been changed since."""
    changed = shapes_seen_by(user, slide).filter(latest=True, operation__sequence=sequence)
    return _rewind(slide, user, operation_id, changed, sequence - 1, f"Took back edit {sequence}")


@transaction.atomic
def _rewind(
    slide: Slide, user: User, operation_id: UUID, changed: QuerySet[Shape], sequence: int, summary: str
) -> Operation:
    if earlier := operations.begin(slide, user, operation_id):
        return earlier
    operation = slide.operations.create(pk=operation_id, author=user, summary=summary)
    past = versions_at(slide.shapes.filter(uid__in=changed.values("uid")), sequence)
    same_shape = Shape.objects.filter(slide=slide, uid=OuterRef("uid"))
    newest = Subquery(same_shape.filter(latest=True).values("version"))
    _copy(past, operation, version=newest + 1)
    since = changed.filter(deleted=False).exclude(uid__in=past.values("uid"))
    _copy(
        since,
        operation,
        version=F("version") + 1,
        deleted=Value(True),
        geometry=Value({}, models.JSONField()),
    )
    if not operation.shapes.exists():
        raise UserError("That would change nothing: the shapes are as they were, or have been edited since.")
    slide.shapes.filter(latest=True, uid__in=operation.shapes.values("uid")).update(latest=False)
    operation.shapes.update(latest=True)
    operations.publish(operation)
    return operation


def _copy(rows: QuerySet[Shape], operation: Operation, **changes: Any) -> None:
    """Copy inside the database. Through Python, taking back a large import would block all edits for long."""
    changes |= {"operation": Value(operation.pk, models.UUIDField()), "latest": Value(False)}
    fields = [field for field in Shape._meta.concrete_fields if not field.primary_key]
    values = rows.order_by("pk").values_list(*(changes.get(field.name, field.attname) for field in fields))
    select, parameters = values.query.sql_with_params()
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {Shape._meta.db_table} ({columns}) {select}", parameters)
