"""What an adjudicator is shown of a case's readings. The page and the API give the same document."""

from dataclasses import asdict
from itertools import combinations
from typing import Any

from annotations.agreement import compare, overlay
from annotations.consensus import MEASUREMENTS, Reading, Readings, SlideReadings
from annotations.findings import Name
from annotations.geometry import write_geometry
from annotations.models import Shape, Submission
from annotations.shapes import reference_rois, standing_shapes
from annotations.skin.breslow import measure_thickness
from annotations.skin.lengths import Mpp
from annotations.skin.margins import measure_clearance
from workspace.errors import UserError
from workspace.models import User

# For each slide. The smallest beyond this are settled as if nobody had ruled on them.
MAX_LISTED_DISPUTES = 500


def describe_readings(readings: Readings, user: User) -> dict[str, Any]:
    review = readings.review
    stated = review.case.findings.filter(name=Name.ULCERATION).exclude(value="").order_by("user__username")
    return {
        "case": review.case_id,
        "basis": readings.basis(),
        "objection": readings.objection(user),
        "adjudicator": review.adjudicator and review.adjudicator.username,
        "reference": review.case.diagnosis_id,
        "readers": [_reader(reading) for reading in readings.readings],
        "ulceration": dict(stated.values_list("user__username", "value")),
        "slides": [_slide(each) for each in readings.slides],
    }


def _finding(submission: Submission) -> dict[str, Any]:
    return {
        "diagnosis": submission.diagnosis_id,
        "name": submission.diagnosis and submission.diagnosis.name,
        **{name: getattr(submission, name) for name in ("scheme", "mpath_class", "confidence", "comment")},
    }


def _reader(reading: Reading) -> dict[str, Any]:
    return {
        "name": reading.assignment.user.username,
        "blind": _finding(reading.first),
        "corrected": None if reading.last == reading.first else _finding(reading.last),
    }


def _measurement(shape: Shape, mpp: Mpp | None) -> dict[str, Any]:
    try:
        if shape.kind == Shape.Kind.BRESLOW:
            depth = measure_thickness(shape.outline, shape.details, mpp)
            return {"title": "Breslow thickness", "text": depth.text}
        gap = measure_clearance(shape.outline, shape.details, mpp)
        return {"title": gap.title, "text": gap.text}
    except UserError as error:
        return {"title": "Without a value", "text": str(error)}


def _slide(each: SlideReadings) -> dict[str, Any]:
    review, mpp = each.case.review, each.slide.mpp
    readings, blind, faces = each.case.readings, each.comparison.sheets, each.comparison.faces
    if any(reading.first != reading.last for reading in readings):
        blind = [each.sheet(each.shapes_in(reading.first)) for reading in readings]
        faces = overlay(blind)
    disputes = [
        {
            "key": key,
            "geometry": write_geometry(dispute.geometry),
            "area_mm2": mpp and dispute.geometry.area * mpp[0] * mpp[1] / 1e6,
            "votes": dispute.votes,
            "options": dispute.options,
            "outcome": review.rulings.get(key, dispute.default),
        }
        for key, dispute in list(each.disputes.items())[:MAX_LISTED_DISPUTES]
    ]
    settled = review.adjudicated_at is not None
    standing = standing_shapes().filter(slide=each.slide, kind__in=MEASUREMENTS).values_list("uid", flat=True)
    return {
        "id": each.slide.pk,
        "name": each.slide.name,
        "shapes": [
            [{"id": s.uid, "kind": s.kind, "label": s.label_id, "geometry": s.geometry} for s in shapes]
            for shapes in each.sources
        ],
        "measurements": [
            {"id": s.uid, "source": number, "kept": settled and s.uid in standing, **_measurement(s, mpp)}
            for number, shapes in enumerate(each.sources)
            for s in shapes
            if s.kind in MEASUREMENTS
        ],
        "agreement": [
            {"readers": pair, "scores": [asdict(score) for score in compare(blind, faces, pair, each.reach)]}
            for pair in combinations(range(len(readings)), 2)
        ],
        "disputes": disputes,
        "unlisted_disputes": len(each.disputes) - len(disputes),
        "unsubmitted_shapes": 0 if settled else each.unsubmitted_shapes(),
        "consensus_rois": [roi.geometry for roi in reference_rois(each.slide)] if settled else [],
    }
