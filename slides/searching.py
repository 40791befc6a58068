"""Searching, filtering and sorting a project's cases."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from uuid import UUID

from django.db import models
from django.db.models import BooleanField, ExpressionWrapper, F, OrderBy, Prefetch, Q, QuerySet, When

from slides.aids import Aid, aids
from slides.blinding import blinded_cases, withhold_findings
from slides.models import Case, Slide
from slides.ordering import BY_NAME, WITHIN_CASE
from slides.statuses import statuses
from workspace.models import Project, User

SORTS = {
    "name": BY_NAME,
    "patient": ("patient__sort_key", "patient__code", *BY_NAME),
    "site": ("site", *BY_NAME),
    "diagnosis": ("shown_diagnosis", *BY_NAME),
    "added": ("created_at", *BY_NAME),
    "predicted": ("by_model", *BY_NAME),
    "disagreement": ("by_model", *BY_NAME),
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

    def cases(self, project: Project, user: User) -> QuerySet[Case]:
        """Neither the choice of cases nor their order depends on what is kept from the user."""
        in_sight = ~Q(pk__in=blinded_cases(user))
        shown = models.Case(When(in_sight, then=F("diagnosis__name")))
        cases: QuerySet[Case] = project.cases.all()
        if "diagnosis" in self.sort:
            cases = cases.alias(shown_diagnosis=shown)
        if self.diagnosis:
            cases = cases.filter(in_sight, diagnosis=self.diagnosis)
        if self.split == UNPLACED:
            cases = cases.exclude(patient__in=project.patients.exclude(split=""))
        elif self.split:
            cases = cases.filter(patient__in=project.patients.filter(split=self.split))
        if self.stain or self.scale:
            cases = cases.filter(pk__in=self.slides(project).values("case"))
        if self.status:
            status = statuses()[self.status]
            cases = cases.filter(status.holds, in_sight if status.telling else Q())
        for word in self.q.split():
            cases = cases.filter(_mentions(project, word, in_sight))
        return cases

    def ids(self, project: Project, user: User) -> "SortedIds":
        key, cases = self.sort.removeprefix("-") or "name", self.cases(project, user)
        order = [OrderBy(F(name), descending=self.sort.startswith("-")) for name in SORTS[key]]
        if "by_model" in SORTS[key]:
            model = aids().diagnoser(project.pk)
            value = model and aids().case_order(model.id, by_disagreement=key == "disagreement")
            in_sight = When(~Q(pk__in=blinded_cases(user)), then=value)
            cases = cases.alias(by_model=models.Case(in_sight, output_field=models.FloatField()))
            order[0].nulls_last = True
        return SortedIds(cases.order_by(*order))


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


def _mentions(project: Project, word: str, in_sight: Q) -> Q:
    # SQLite ignores the case of ASCII letters only.
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}

    def within(field: str) -> Q:
        return reduce(operator.or_, (Q(**{f"{field}__icontains": spelling}) for spelling in spellings))

    # Each subquery runs once, where a join would look up a row for every case.
    return (
        within("name")
        | within("site")
        | Q(in_sight, diagnosis__in=project.diagnoses.filter(within("name")))
        | Q(patient__in=project.patients.filter(within("code")))
        | Q(pk__in=project.slides.filter(within("name")).values("case"))
    )


def described(ids: Iterable[UUID], user: User) -> list[Case]:
    """These cases in this order, with their patients, slides, and the findings that the user may know."""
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
    withhold_findings(user, list(cases.values()))
    return [cases[pk] for pk in ids if pk in cases]


def add_calls(project: Project, cases: list[Case]) -> Aid | None:
    """Give `described` cases the diagnosis model's calls, except blinded ones. Returns that model."""
    if model := aids().diagnoser(project.pk):
        calls = aids().calls(
            model.id, [each for case in cases if not case.blinded for each in case.slides.all()]
        )
        for case in cases:
            case.call = calls.get(case.pk)
    return model
