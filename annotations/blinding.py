"""What an expert may see, and change, of others' work on a case that is read independently."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from annotations.models import Assignment, Operation, Review, Shape
from slides.models import Slide
from workspace.access import Action, Target
from workspace.errors import UserError
from workspace.models import Role, User


def blinding_assignments(user: User) -> QuerySet[Assignment]:
    unsubmitted = Assignment.objects.filter(user=user, review__independent=True, submitted_at=None)
    return unsubmitted.exclude(state=Assignment.State.WITHDRAWN)


def is_blinded(user: User, case_id: UUID) -> bool:
    return blinding_assignments(user).filter(review__case=case_id).exists()


def shapes_seen_by(user: User, slide: Slide) -> QuerySet[Shape]:
    """Every published version of the shapes that the user may see. All that shows shapes starts here."""
    shapes = slide.shapes.filter(operation__sequence__isnull=False)
    return shapes.filter(owner=user) if is_blinded(user, slide.case_id) else shapes


def open_readings() -> QuerySet[Review]:
    """Independent reviews that have no consensus yet."""
    return Review.objects.filter(independent=True, adjudicated_at=None)


def readers_of(slide_id: UUID) -> set[int | None]:
    """The users whose shapes on the slide an open reading keeps apart from everyone else's."""
    reading = open_readings().filter(case__slides=slide_id)
    return set(Assignment.objects.filter(review__in=reading).values_list("user", flat=True))


def hides_predictions(user: User, role: Role, action: Action, target: Target) -> bool:
    return action == Action.VIEW_PREDICTION and isinstance(target, Slide) and is_blinded(user, target.case_id)


def keep_readings_apart(instance: Operation, **signal: Any) -> None:
    """Runs as an operation is published. It stops restores: a drawn edit has become a copy by then."""
    if instance.sequence is None:
        return
    readers = readers_of(instance.slide_id)
    owners = set(instance.shapes.values_list("owner", flat=True)) - {instance.author_id} if readers else set()
    if owners and readers & {instance.author_id, *owners}:
        raise UserError(
            "This case is being read independently. Until it has a consensus, "
            "its readers change only their own shapes, and nobody else changes theirs."
        )


def keep_slide_in_its_reading(instance: Slide, update_fields: frozenset[str] | None, **signal: Any) -> None:
    """Moving a slide out would lift the blinding, and let unsubmitted work train."""
    if "case" in (update_fields or ()):
        reading = open_readings().filter(case__slides=instance.pk).exclude(case=instance.case_id)
        if reading.exists():
            raise UserError("This slide's case is being read independently. Move it after the consensus.")
