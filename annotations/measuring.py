"""A case's measurements as one user may see them. No value is stored: each comes from its shape."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Generic, TypeVar
from uuid import UUID

import numpy as np
import shapely
from django.db.models import QuerySet
from shapely.geometry.base import BaseGeometry

from annotations.agreement import Sheet
from annotations.blinding import is_blinded, open_readings, shapes_seen_by
from annotations.findings import Name, Stated, statements_seen_by
from annotations.models import Label, Shape
from annotations.models.shapes import STACKING
from annotations.overlaps import Mark
from annotations.skin.breslow import Thickness, measure_thickness
from annotations.skin.lengths import Floats, Mpp, Uncalibrated
from annotations.skin.margins import DISEASES, MARGINS, Clearance, measure_clearance
from annotations.skin.mitoses import MitoticCount, count_mitoses
from annotations.skin.staging import t_category
from slides.models import Case, Slide
from workspace.errors import UserError
from workspace.models import User

Value = TypeVar("Value", Thickness, Clearance, MitoticCount)
TITLES = {"breslow": "A Breslow measurement", "margin": "A margin measurement", "mitoses": "A mitosis mark"}


@dataclass(frozen=True)
class Measured(Generic[Value]):
    value: Value
    slide: Slide
    shape: UUID | None
    # Who drew it, and who last changed it. Nobody, for shapes that a command imported.
    by: list[str]
    note: str = ""


@dataclass(frozen=True)
class Problem:
    """Something that was drawn and is in none of the values."""

    kind: str
    slide: Slide
    shape: UUID | None
    message: str
    needs_scale: bool


@dataclass
class Measurements:
    findings: dict[str, Stated]
    thicknesses: list[Measured[Thickness]] = field(default_factory=list)
    clearances: list[Measured[Clearance]] = field(default_factory=list)
    counts: list[Measured[MitoticCount]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    has_tumour_marks: bool = False
    # Independent readers' work stands side by side, and nobody has chosen among it yet.
    awaits_consensus: bool = False

    @property
    def breslow(self) -> Measured[Thickness] | None:
        """The thickest. It is a lower limit if any is cut at its base: that one may go deeper still."""
        if not self.thicknesses:
            return None
        most = max(self.thicknesses, key=lambda one: one.value.exact_mm)
        at_least = any(one.value.at_least for one in self.thicknesses)
        value = Thickness(most.value.exact_mm, at_least, most.value.drawing)
        return Measured(value, most.slide, most.shape, most.by, most.note)

    @property
    def t_category(self) -> str | None:
        unread = any(problem.kind == "breslow" for problem in self.problems)
        if breslow := self.breslow:
            ulcerated = {"present": True, "absent": False}.get(self.findings[Name.ULCERATION].value or "")
            return t_category(breslow.value.exact_mm, ulcerated, breslow.value.at_least or unread)
        if unread:
            return "TX"
        return {"in_situ": "Tis", "not_assessable": "TX"}.get(self.findings[Name.NO_THICKNESS].value or "")

    @property
    def margins(self) -> list[Measured[Clearance]]:
        """The closest for each margin and disease that has been measured."""
        closest = []
        for key in product(MARGINS, DISEASES):
            if same := [one for one in self.clearances if (one.value.margin, one.value.disease) == key]:
                closest.append(min(same, key=lambda one: (not one.value.involved, one.value.exact_mm or 0)))
        return closest

    @property
    def mitoses(self) -> Measured[MitoticCount] | None:
        return max(self.counts, key=lambda one: one.value.count, default=None)

    @property
    def no_mitoses_by(self) -> str | None:
        """Who looked and found none, unless marks say otherwise."""
        marked = self.counts or any(problem.kind == "mitoses" for problem in self.problems)
        return None if marked else self.findings[Name.NO_MITOSES].by

    @property
    def shown_problems(self) -> list[Problem]:
        """A slide without a scale is named once, however much is measured on it."""
        return list({(one.slide, one.needs_scale or one.shape): one for one in self.problems}.values())

    @property
    def warnings(self) -> list[str]:
        subjects = {Name.ULCERATION: "ulceration is", Name.NO_THICKNESS: "the tumour is"}
        warnings = [
            f"{user} stated that {subject} {value}."
            for name, subject in subjects.items()
            for user, value in self.findings[name].dissent
        ]
        if self.thicknesses and (user := self.findings[Name.NO_THICKNESS].by):
            warnings.append(f"{user} stated that there is no thickness to give, but one has been measured.")
        if self.awaits_consensus and (self.thicknesses or self.clearances or self.counts):
            warnings.append("This case has no consensus yet, so these values mix all its readers' work.")
        return warnings


def visible_shapes(user: User, slide: Slide) -> QuerySet[Shape]:
    shapes = shapes_seen_by(user, slide).filter(latest=True, deleted=False)
    return shapes.select_related("owner", "operation__author").order_by("operation__sequence", "id")


def measure_case(user: User, case: Case) -> Measurements:
    found = Measurements(statements_seen_by(user, case))
    found.awaits_consensus = open_readings().filter(case=case).exists() and not is_blinded(user, case.pk)
    labels = list(Label.objects.filter(project_id=case.project_id))
    for slide in case.slides.order_by("name", "id"):
        shapes = visible_shapes(user, slide)
        for shape in shapes.filter(kind__in=[Shape.Kind.BRESLOW, Shape.Kind.MARGIN]):
            with _noting_problems(found, shape.kind, slide, shape.uid):
                if shape.kind == Shape.Kind.BRESLOW:
                    found.thicknesses.append(_measured(measure_thickness, shape, slide))
                else:
                    found.clearances.append(_measured(measure_clearance, shape, slide))
        _count(found, slide, shapes.filter(kind=Shape.Kind.MARK), labels)
    return found


def _measured(
    measure: Callable[[BaseGeometry, dict[str, Any], Mpp | None], Value], shape: Shape, slide: Slide
) -> Measured[Value]:
    value = measure(shape.outline, shape.details, slide.mpp)
    people = [person.username for person in (shape.owner, shape.operation.author) if person]
    return Measured(value, slide, shape.uid, list(dict.fromkeys(people)), shape.note)


@contextmanager
def _noting_problems(found: Measurements, kind: str, slide: Slide, shape: UUID | None) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        needs_scale = isinstance(error, Uncalibrated)
        title = "What is measured" if needs_scale else TITLES[kind] if shape else "The mitotic count"
        message = f"{title} on {slide.name} is left out. {error}"
        found.problems.append(Problem(kind, slide, shape, message, needs_scale))


def _count(found: Measurements, slide: Slide, marks: QuerySet[Shape], labels: list[Label]) -> None:
    def areas(*codes: str) -> list[Mark]:
        code_of = {label: code for code in codes for label in _family(labels, code)}
        rows = marks.filter(label__in=code_of).order_by(*STACKING).values_list("label", "geometry")
        polygons = ((label, one) for label, one in rows if one["type"].endswith("Polygon"))
        return [Mark(code_of[label], shapely.geometry.shape(one)) for label, one in polygons]

    marked: dict[str | UUID, list[Floats]] = defaultdict(list)
    mitoses = marks.filter(label__in=_family(labels, "MIT"))
    for uid, owner, edit, geometry in mitoses.values_list("uid", "owner__username", "operation", "geometry"):
        if geometry["type"].endswith("Point"):
            # Each import without an owner is taken for one person's work.
            marked[owner or edit].append(np.array(geometry["coordinates"], float).reshape(-1, 2))
        else:
            with _noting_problems(found, "mitoses", slide, uid):
                raise UserError("It is a line or an area. Mark each mitosis with a point.")
    if not marked:
        return
    found.has_tumour_marks |= marks.filter(label__in=_family(labels, "DMN-M")).exists()
    points: dict[Hashable, Floats] = {owner: np.concatenate(own) for owner, own in marked.items()}
    tumour = [one.geometry for one in areas("DMN-M")] if found.findings[Name.TUMOUR_OUTLINED].value else []
    epidermis = _epidermis(areas("EP", "DE"), shapely.MultiPoint(np.concatenate(list(points.values()))))
    slices = [one.outline for one in slide.slices.all()]
    with _noting_problems(found, "mitoses", slide, None):
        count = count_mitoses(points, slide.mpp, epidermis, tumour, slices)
        found.counts.append(
            Measured(count, slide, None, sorted(who for who in marked if isinstance(who, str)))
        )


def _epidermis(layers: list[Mark], mitoses: BaseGeometry) -> list[BaseGeometry]:
    """Of the marks of epidermis that hold a mitosis, what was not painted over as dermis."""
    shapely.prepare(mitoses)
    near = [mark for mark in layers if mitoses.intersects(mark.geometry)]
    return [area for index, area in Sheet(near, {}).uncovered.items() if near[index].label == "EP"]


def _family(labels: list[Label], code: str) -> set[UUID]:
    """The label with that code, and all below it."""
    family = {label.pk for label in labels if label.code == code}
    while children := {label.pk for label in labels if label.parent_id in family} - family:
        family |= children
    return family
