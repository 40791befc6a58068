"""Searching, filtering and sorting a project's cases."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, F, Prefetch, Q, QuerySet

from slides.models import Case, Slide
from slides.ordering import WITHIN_CASE
from slides.statuses import statuses
from workspace.models import Project

SORTS = {
    "name": ["name"],
    "patient": ["patient__code", "name"],
    "site": ["site", "name"],
    "diagnosis": ["diagnosis__name", "name"],
    "added": ["created_at", "name"],
}
SCALES = {"uncalibrated": Q(mpp_x__isnull=True), "entered": Q(scale_entered=True)}
UNPLACED = "none"


@dataclass(frozen=True)
class CaseQuery:
    """An empty field lets every case through."""

    q: str = ""
    diagnosis: UUID | None = None
    stain: str = ""
    split: str = ""
    scale: str = ""
    status: str = ""
    # A key of `SORTS`, with a minus sign to reverse it.
    sort: str = ""

    def slides(self, project: Project) -> QuerySet[Slide]:
        """Those that pass the filters which are about slides."""
        slides = project.slides.filter(SCALES.get(self.scale, Q()))
        return slides.filter(stain=self.stain) if self.stain else slides

    def cases(self, project: Project) -> QuerySet[Case]:
        cases = project.cases.all()
        if self.diagnosis:
            cases = cases.filter(diagnosis=self.diagnosis)
        if self.split == UNPLACED:
            cases = cases.exclude(patient__in=project.patients.exclude(split=""))
        elif self.split:
            cases = cases.filter(patient__in=project.patients.filter(split=self.split))
        if self.stain or self.scale:
            cases = cases.filter(pk__in=self.slides(project).values("case"))
        if self.status:
            cases = cases.filter(statuses()[self.status].holds)
        for word in self.q.split():
            cases = cases.filter(_mentions(project, word))
        return cases

    def ids(self, project: Project) -> "SortedIds":
        fields = [F(name) for name in SORTS[self.sort.removeprefix("-") or "name"]]
        order = [field.desc() if self.sort.startswith("-") else field.asc() for field in fields]
        return SortedIds(self.cases(project).order_by(*order))


class SortedIds:
    """For a paginator. A database walks past all that it skips, so this starts from the nearer end."""

    def __init__(self, cases: QuerySet[Case]) -> None:
        self._ids = cases.values_list("pk", flat=True)
        self._count = cases.count()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> list[UUID]:
        start, stop, _ = part.indices(self._count)
        if start <= self._count - stop:
            return list(self._ids[start:stop])
        return list(self._ids.reverse()[self._count - stop : self._count - start])[::-1]


def _mentions(project: Project, word: str) -> Q:
    # SQLite ignores the case of ASCII letters only.
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}

    def within(field: str) -> Q:
        return reduce(operator.or_, (Q(**{f"{field}__icontains": spelling}) for spelling in spellings))

    # Each subquery runs once, where a join would look up a row for every case.
    return (
        within("name")
        | within("site")
        | Q(diagnosis__in=project.diagnoses.filter(within("name")))
        | Q(patient__in=project.patients.filter(within("code")))
        | Q(pk__in=project.slides.filter(within("name")).values("case"))
    )


def described(ids: Iterable[UUID]) -> list[Case]:
    """These cases in this order, with their patients, diagnoses, slides and statuses, in two queries."""
    ids, known = list(ids), statuses().values()
    flags = {f"is_{status.key}": ExpressionWrapper(status.holds, BooleanField()) for status in known}
    cases = (
        Case.objects.select_related("patient", "diagnosis")
        .prefetch_related(Prefetch("slides", Slide.objects.order_by(*WITHIN_CASE)))
        .annotate(**flags)
        .in_bulk(ids)
    )
    for case in cases.values():
        case.statuses = [status for status in known if getattr(case, f"is_{status.key}")]
    return [cases[pk] for pk in ids if pk in cases]
