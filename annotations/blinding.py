"""What an expert may see of others' work on a case that is read independently."""

from uuid import UUID

from django.db.models import QuerySet

from annotations.models import Assignment, Shape
from slides.models import Slide
from workspace.models import User


def blinding_assignments(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(user=user, review__independent=True, submitted_at=None)


def is_blinded(user: User, case_id: UUID) -> bool:
    return blinding_assignments(user).filter(review__case=case_id).exists()


def shapes_seen_by(user: User, slide: Slide) -> QuerySet[Shape]:
    """Every published version of the shapes that the user may see. All that shows shapes starts here."""
    shapes = slide.shapes.filter(operation__sequence__isnull=False)
    return shapes.filter(owner=user) if is_blinded(user, slide.case_id) else shapes
