"""The order in which slides are read: by case name, and within a case by block and level."""

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Length

from slides.models import Case, Slide

BY_NAME = ("sort_key", "name")
# The shorter level comes first, so that L2 is before L10.
WITHIN_CASE = ("block", Length("level"), "level", "name", "pk")


def neighbours(slide: Slide) -> tuple[Slide | None, Slide | None]:
    """The previous and the next ready slide of the project."""
    siblings = list(slide.case.slides.order_by(*WITHIN_CASE))
    place = siblings.index(slide)
    before = [other for other in siblings[:place] if other.ready]
    after = [other for other in siblings[place + 1 :] if other.ready]
    viewable = Exists(Slide.objects.filter(case=OuterRef("pk"), ready=True))
    cases = Case.objects.filter(viewable, project=slide.project_id).order_by(*BY_NAME)
    key, name = Case.objects.values_list(*BY_NAME).get(pk=slide.case_id)
    earlier = cases.filter(sort_key__lte=key).exclude(sort_key=key, name__gte=name)
    later = cases.filter(sort_key__gte=key).exclude(sort_key=key, name__lte=name)
    return (
        before[-1] if before else _ready_slides(earlier.last()).last(),
        after[0] if after else _ready_slides(later.first()).first(),
    )


def _ready_slides(case: Case | None) -> QuerySet[Slide]:
    return case.slides.filter(ready=True).order_by(*WITHIN_CASE) if case else Slide.objects.none()
