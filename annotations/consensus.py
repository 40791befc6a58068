"""The frozen readings of an independent review, and the consensus that replaces them on the slides."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotations import findings, operations
from annotations.agreement import Sheet
from annotations.blinding import is_blinded
from annotations.disputes import Comparison, Dispute
from annotations.geometry import write_geometry
from annotations.history import versions_at
from annotations.models import Assignment, Label, Review, Shape, Submission
from annotations.models.shapes import STACKING
from annotations.overlaps import Ancestors, Mark, ancestors_of
from annotations.reviewing import lock_reviews, may_approve, sequences_of
from annotations.shapes import made_for, standing_shapes
from slides.models import Case, Diagnosis, Slide
from workspace.errors import UserError
from workspace.models import User

State = Assignment.State
# About the width of a nucleus.
REACH_UM = 7.5
UNCALIBRATED_REACH_PIXELS = 15
MEASUREMENTS = (Shape.Kind.BRESLOW, Shape.Kind.MARGIN)
# These are kept or removed whole.
PICKED = (Shape.Kind.ROI, *MEASUREMENTS)
# What a consensus is made of. Arrows and rulers stay as they are.
COMPARED = Q(kind=Shape.Kind.MARK, label__isnull=False) | Q(kind__in=PICKED)


@dataclass(frozen=True)
class Reading:
    assignment: Assignment
    # The one made blind, which agreement is measured on.
    first: Submission
    # The one that the consensus is made from. It is a later one if the work was returned and corrected.
    last: Submission


@dataclass(frozen=True)
class Decision:
    diagnosis: Diagnosis | None
    # For a dispute's key, its label's id, or None to leave it unlabelled.
    rulings: Mapping[str, str | None] = field(default_factory=dict)
    kept_rois: Sequence[UUID] = ()
    drawn_rois: Sequence[tuple[UUID, dict[str, Any]]] = ()
    # None is no choice, which will do only if nothing was measured.
    kept_measurements: Sequence[UUID] | None = None
    # The adjudicator's own, which as the latest are the ones that count.
    statements: Mapping[str, str | None] = field(default_factory=dict)


def compared_at(slide: Slide, sequence: int) -> QuerySet[Shape]:
    return versions_at(slide.shapes.filter(COMPARED), sequence).order_by(*STACKING)


def is_in_a_reading(label: Label) -> bool:
    """Whether a frozen reading, or what it was compared with, has a mark of this label."""
    read = Slide.objects.filter(case__review__independent=True, pk__in=label.shapes.values("slide"))
    for slide in read.select_related("case__review"):
        review = slide.case.review
        submitted = Submission.objects.filter(assignment__review=review).values_list("sequences", flat=True)
        moments = {sequences.get(str(slide.pk), 0) for sequences in [*submitted, review.sequences]}
        if any(compared_at(slide, moment).filter(label=label).exists() for moment in moments):
            return True
    return False


def review_to_adjudicate(user: User, case: Case) -> Review:
    if is_blinded(user, case.pk):
        raise PermissionDenied("Submit your own reading of this case first.")
    if review := Review.objects.filter(case=case, independent=True).first():
        return review
    raise UserError("This case has not been assigned for independent reading.")


class Readings:
    """All that has been submitted on a case."""

    def __init__(self, review: Review) -> None:
        self.review = review
        assignments = review.assignments.select_related("user").prefetch_related("submissions__diagnosis")
        self.assignments = list(assignments.exclude(state=State.WITHDRAWN))
        submitted = ((each, list(each.submissions.all())) for each in self.assignments)
        self.readings = [Reading(each, made[0], made[-1]) for each, made in submitted if made]
        self.sequences = review.sequences if review.adjudicated_at else sequences_of(review.case)

    @cached_property
    def ancestors(self) -> Ancestors:
        return ancestors_of(dict(self.review.project.labels.values_list("pk", "parent")))

    @cached_property
    def slides(self) -> list["SlideReadings"]:
        return [SlideReadings(self, slide) for slide in self.review.case.slides.all()]

    def basis(self) -> str:
        """Changes when a consensus would be made of something else, so that none is set on work unseen."""
        rows = sorted(shape.pk for slide in self.slides for shapes in slide.sources for shape in shapes)
        return hashlib.sha256(repr([rows, [each.last.pk for each in self.readings]]).encode()).hexdigest()

    def objection(self, user: User) -> str | None:
        """Why the user may not set the consensus now."""
        if self.review.adjudicated_at:
            return "This case has its consensus already."
        if late := [each.user.username for each in self.assignments if each.state in Assignment.TO_DO]:
            return f"The consensus waits for {', '.join(late)}, who must submit or be taken off the case."
        if len(self.assignments) == 1 and not may_approve(user, self.assignments[0]):
            return "Yours is the only reading, so another expert must set the consensus."
        return None


class SlideReadings:
    def __init__(self, case: Readings, slide: Slide) -> None:
        self.case, self.slide = case, slide
        mpp_x, mpp_y = slide.mpp or (REACH_UM / UNCALIBRATED_REACH_PIXELS,) * 2
        self.reach = (REACH_UM / mpp_x, REACH_UM / mpp_y)

    def shapes_in(self, submission: Submission) -> list[Shape]:
        versions = compared_at(self.slide, submission.sequences.get(str(self.slide.pk), 0))
        return list(versions.filter(owner=submission.assignment.user_id))

    def sheet(self, shapes: list[Shape]) -> Sheet:
        marks = [Mark(str(shape.label_id), shape.outline) for shape in _of_kind(Shape.Kind.MARK, shapes)]
        return Sheet(marks, self.case.ancestors)

    @cached_property
    def sources(self) -> list[list[Shape]]:
        """The shapes of each reading, and last those that belong to no reader."""
        withdrawn = self.case.review.assignments.filter(state=State.WITHDRAWN)
        others = compared_at(self.slide, self.case.sequences.get(str(self.slide.pk), 0))
        others = others.exclude(owner__in=[each.user for each in self.case.assignments])
        submitted = [self.shapes_in(reading.last) for reading in self.case.readings]
        return [*submitted, list(others.exclude(made_for(withdrawn)))]

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison([self.sheet(shapes) for shapes in self.sources], self.reach, min(self.reach))

    @cached_property
    def disputes(self) -> dict[str, Dispute]:
        return {f"{self.slide.pk}/{dispute.key}": dispute for dispute in self.comparison.disputes}

    def unsubmitted_shapes(self) -> int:
        """How many shapes stand on the slide that are in no reading, and that a consensus would replace."""
        submitted = {shape.pk for shapes in self.sources for shape in shapes}
        standing = standing_shapes().filter(COMPARED, slide=self.slide)
        return len(set(standing.values_list("pk", flat=True)) - submitted)

    def changes_for(self, decision: Decision) -> Iterator[operations.Change]:
        ours = (key for key in decision.rulings if key in self.disputes)
        settled = self.comparison.settle({self.disputes[key].key: decision.rulings[key] for key in ours})
        wanted, kept = {}, {*decision.kept_rois, *(decision.kept_measurements or ())}
        for shapes, sheet, remainders in zip(self.sources, self.comparison.sheets, settled, strict=True):
            marks = _of_kind(Shape.Kind.MARK, shapes)
            for shape, mark, left in zip(marks, sheet.marks, remainders, strict=True):
                if not left.is_empty:
                    geometry = shape.geometry if left is mark.geometry else write_geometry(left)
                    wanted[shape.uid] = _state(shape) | {"geometry": geometry}
            wanted |= {shape.uid: _state(shape) for shape in shapes if shape.uid in kept}
        for shape in self.slide.shapes.filter(latest=True, operation__sequence__isnull=False):
            compared = shape.kind in PICKED or (shape.kind == Shape.Kind.MARK and shape.label_id)
            state = wanted.get(shape.uid)
            if (state or compared) and state != (None if shape.deleted else _state(shape)):
                yield operations.Change(shape.uid, shape.operation_id, state)
        for slide_id, geometry in decision.drawn_rois:
            if slide_id == self.slide.pk:
                yield operations.Change(uuid4(), None, _state(Shape(kind=Shape.Kind.ROI, geometry=geometry)))


def _of_kind(kind: str, shapes: list[Shape]) -> list[Shape]:
    return [shape for shape in shapes if shape.kind == kind]


def _state(shape: Shape) -> dict[str, Any]:
    return {name: getattr(shape, name) for name in ("kind", "label_id", "geometry", "note", "details")}


def _check(readings: Readings, decision: Decision) -> None:
    if decision.diagnosis and decision.diagnosis.project_id != readings.review.project_id:
        raise UserError("That diagnosis is not on this project's list.")
    disputes = {key: dispute for slide in readings.slides for key, dispute in slide.disputes.items()}
    for key, label in decision.rulings.items():
        if key not in disputes or label not in (None, *disputes[key].options):
            raise UserError("A ruling must name one of this case's disputes, and one of its labels or null.")
    sources = [shapes for slide in readings.slides for shapes in slide.sources]
    if set(decision.kept_rois) - {roi.uid for shapes in sources for roi in _of_kind(Shape.Kind.ROI, shapes)}:
        raise UserError("A region of interest that you chose is in none of the readings.")
    measured = {shape.uid for shapes in sources for shape in shapes if shape.kind in MEASUREMENTS}
    if measured and decision.kept_measurements is None:
        raise UserError("The readings have measurements. List those to keep in kept_measurements.")
    if set(decision.kept_measurements or ()) - measured:
        raise UserError("A measurement that you chose is in none of the readings.")
    if {slide for slide, _ in decision.drawn_rois} - {each.slide.pk for each in readings.slides}:
        raise UserError("A region of interest that you drew is on a slide of another case.")


def set_consensus(user: User, review: Review, basis: str, decision: Decision) -> None:
    """Make the slides' shapes the consensus, as one ordinary edit of each, which history can undo."""
    readings = Readings(review)
    if objection := readings.objection(user):
        raise UserError(objection)
    stale = UserError("The readings have changed since you opened them. Load them again and look them over.")
    if basis != readings.basis():
        raise stale
    # The geometry is worked out here, before the write lock is taken.
    _check(readings, decision)
    changes = [(each.slide, list(each.changes_for(decision))) for each in readings.slides]
    with transaction.atomic():
        lock_reviews(review.project)
        now = Readings(Review.objects.get(pk=review.pk))
        if now.objection(user) or (now.sequences, now.basis()) != (readings.sequences, basis):
            raise stale
        review.adjudicated_at, review.adjudicator = timezone.now(), user
        review.sequences, review.rulings = readings.sequences, dict(decision.rulings)
        review.save()
        review.assignments.filter(state=State.SUBMITTED).update(state=State.APPROVED, reviewer=user)
        Case.objects.filter(pk=review.case_id).update(diagnosis=decision.diagnosis)
        findings.state(user, review.case, dict(decision.statements))
        for slide, made in changes:
            if made:
                operations.apply(slide, user, uuid4(), made)
