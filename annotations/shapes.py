"""The shapes that stand on a slide now, and those of them that models and trainees may learn from."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotations.blinding import open_readings
from annotations.models import Assignment, Shape
from annotations.models.shapes import STACKING
from slides.models import Slide
from workspace.models import Project


def standing_shapes() -> QuerySet[Shape]:
    """In the order in which they were first drawn."""
    shapes = Shape.objects.filter(latest=True, deleted=False, operation__sequence__isnull=False)
    return shapes.order_by(*STACKING)


def expert_marks(scope: Slide | Project) -> QuerySet[Shape]:
    """The labelled areas, lines and points that may train a model. Only admins and experts can make them."""
    marks = _accepted(scope.project_id).filter(kind=Shape.Kind.MARK, label__isnull=False)
    # Even its older marks wait for the consensus: counts of them would tell a blinded reader too much.
    marks = marks.exclude(slide__case__in=open_readings().values("case")).select_related("label")
    return marks.filter(slide=scope) if isinstance(scope, Slide) else marks.filter(slide__project=scope)


def reference_rois(scope: Slide | Project) -> QuerySet[Shape]:
    rois = _accepted(scope.project_id).filter(kind=Shape.Kind.ROI)
    return rois.filter(slide=scope) if isinstance(scope, Slide) else rois.filter(slide__project=scope)


def made_for(assignments: QuerySet[Assignment]) -> Exists:
    """Holds for a version that an expert made after being given one of these assignments."""
    return Exists(
        assignments.filter(
            review__case=OuterRef("slide__case"),
            user=OuterRef("operation__author"),
            created_at__lte=OuterRef("operation__created_at"),
        )
    )


def _accepted(project_id: UUID) -> QuerySet[Shape]:
    """Assigned work waits for approval, and independent work for the consensus."""
    unapproved = Q(review__independent=False) & ~Q(state=Assignment.State.APPROVED)
    waiting = Assignment.objects.filter(unapproved | Q(review__in=open_readings()), project=project_id)
    return standing_shapes().exclude(made_for(waiting)) if waiting.exists() else standing_shapes()
