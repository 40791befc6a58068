"""The diagnosed cases that look most like a slide, to the diagnosis model."""

import heapq
from dataclasses import dataclass
from itertools import islice

import numpy as np
from django.db.models import QuerySet

from inference.evidence.cases import diagnosed_by, diagnoser, diagnoses_by_class
from inference.kinds.diagnosis.classes import most_severe
from inference.kinds.diagnosis.findings import Box, Finding, read_finding
from inference.models import Prediction
from slides.models import Case, Slide

CHUNK = 2000
# Enough to find a handful of patients among, however many slides each has.
CANDIDATES = 200


@dataclass(frozen=True)
class LookAlike:
    slide: Slide  # With its case and that case's diagnosis.
    similarity: float  # A cosine, which means something only within one version.
    box: Box  # Its most severe slice.


def look_alikes(
    slide: Slide, among: QuerySet[Case], *, of_class: str | None = None, count: int = 4
) -> list[LookAlike]:
    """The closest first, one a patient, and never the slide's own patient or a copy of its file.

    `among` are the cases that the user may be shown. `of_class` is a key of `CLASS_NAMES` that the reference
    must have. Only slides that the current version has predicted take part.
    """
    if not (version := diagnoser(slide.project_id)):
        return []
    made = diagnosed_by(version).filter(slide__project=slide.project_id)
    if (own := made.filter(slide=slide).values_list("call__embedding", flat=True).first()) is None:
        return []
    copies = Slide.objects.filter(project=slide.project_id, fingerprint=slide.fingerprint)
    cases = among.filter(diagnosis__isnull=False).exclude(patient__in=copies.values("case__patient"))
    if of_class:
        cases = cases.filter(diagnosis__in=diagnoses_by_class(slide.project_id)[of_class])
    closest = _closest(bytes(own), made.filter(slide__case__in=cases))
    rows = Prediction.objects.filter(call__in=closest).select_related("call", "slide__case__diagnosis")
    patients: dict[object, Prediction] = {}
    for each in sorted(rows, key=lambda each: (-closest[each.call.pk], each.slide.name)):
        patients.setdefault(each.slide.case.patient_id, each)
    return [
        LookAlike(each.slide, closest[each.call.pk], deciding_box(read_finding(each.folder)))
        for each in islice(patients.values(), count)
    ]


def deciding_box(finding: Finding) -> Box:
    return finding.slices[most_severe([each["probabilities"] for each in finding.slices])]["box"]


def _closest(embedding: bytes, others: QuerySet[Prediction]) -> dict[int, float]:
    """By the id of the call."""
    wanted = np.frombuffer(embedding, np.float16).astype(np.float32)
    rows = others.values_list("call", "call__embedding").iterator(CHUNK)
    best: list[tuple[float, int]] = []
    while chunk := list(islice(rows, CHUNK)):
        ids, blobs = zip(*chunk, strict=True)
        likeness = np.frombuffer(b"".join(blobs), np.float16).reshape(len(ids), -1) @ wanted
        best = heapq.nlargest(CANDIDATES, [*best, *zip(likeness.tolist(), ids, strict=True)])
    return {pk: likeness for likeness, pk in best}
