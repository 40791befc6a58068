"""How much of each label is marked on a slide."""

from dataclasses import dataclass

from django.core.cache import cache
from django.db.models import Count, Max, Sum

from annotations.blinding import shapes_seen_by
from annotations.geometry import count_and_area
from annotations.models import Label, Shape
from slides.models import Slide
from workspace.models import User


@dataclass(frozen=True)
class LabelTotal:
    label: Label | None
    count: int
    area_px: float
    area_mm2: float | None


def label_totals(user: User, slide: Slide) -> list[LabelTotal]:
    """One for each label with marks that the user may see, in the project's order. Unlabelled come last."""
    marks = shapes_seen_by(user, slide).filter(latest=True, deleted=False, kind=Shape.Kind.MARK).order_by()
    # Rows are never rewritten, so these numbers change with a label's marks. After an edit, only its
    # label is united again.
    prints = {
        row[0]: row[1:] for row in marks.values_list("label").annotate(Count("id"), Max("id"), Sum("id"))
    }
    totals = []
    for label in [*slide.project.labels.all(), None]:
        if rows := prints.get(label.pk if label else None):
            key = "-".join(map(str, ["label-total", slide.pk, *rows]))
            if (total := cache.get(key)) is None:
                total = count_and_area(
                    marks.filter(label=label).values_list("geometry", flat=True).iterator()
                )
                cache.set(key, total, 3600)
            count, area = total
            totals.append(
                LabelTotal(
                    label, count, area, area * slide.mpp[0] * slide.mpp[1] / 1e6 if slide.mpp else None
                )
            )
    return totals
