"""The shapes that stand on a slide now."""

from django.db.models import QuerySet

from annotations.models import Shape
from slides.models import Slide
from workspace.models import Project


def standing_shapes() -> QuerySet[Shape]:
    """In the order in which they were last drawn or changed."""
    shapes = Shape.objects.filter(latest=True, deleted=False, operation__sequence__isnull=False)
    return shapes.order_by("operation__sequence", "id")


def expert_marks(scope: Slide | Project) -> QuerySet[Shape]:
    """The labelled areas, lines and points that may train a model. Only admins and experts can make them."""
    marks = standing_shapes().filter(kind=Shape.Kind.MARK, label__isnull=False).select_related("label")
    return marks.filter(slide=scope) if isinstance(scope, Slide) else marks.filter(slide__project=scope)


def reference_rois(slide: Slide) -> QuerySet[Shape]:
    return standing_shapes().filter(slide=slide, kind=Shape.Kind.ROI)
