"""What the diagnosis model makes of whole cases. Nothing here asks who is looking: callers do."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from uuid import UUID

from django.db import models
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, When
from django.db.models.functions import Abs
from django.db.models.lookups import In

from inference.evidence.indexing import CODES
from inference.kinds.diagnosis.classes import CLASS_NAMES, class_of
from inference.kinds.diagnosis.findings import Finding, read_finding
from inference.lineage import learned_from
from inference.models import ModelVersion, Prediction
from inference.predicting import standing_predictions
from inference.versions import versions_of
from slides.aids import CaseCall
from slides.models import Case, Diagnosis, Slice, Slide

KIND = "diagnosis"
MOST_SEVERE_FIRST = ("-call__rank", "-call__severity")


def diagnoser(project: UUID) -> ModelVersion | None:
    return versions_of(project).filter(kind=KIND, current=True).first()


def diagnosed_by(version: ModelVersion) -> QuerySet[Prediction]:
    return standing_predictions().filter(version=version, call__isnull=False)


def reference_class(diagnosis: Diagnosis | None) -> str | None:
    return class_of(diagnosis.mpath_1, diagnosis.mpath_2) if diagnosis and diagnosis.melanocytic else None


def diagnoses_by_class(project: UUID) -> defaultdict[str | None, list[UUID]]:
    found = defaultdict(list)
    for diagnosis in Diagnosis.objects.filter(project=project):
        found[reference_class(diagnosis)].append(diagnosis.pk)
    return found


@dataclass(frozen=True)
class CasePrediction:
    version: ModelVersion
    finding: Finding  # That of the most severe slide. Any strange slide makes the case strange.
    slide: Slide  # That slide, to which the finding's slices and regions belong.
    by_slide: dict[UUID, Finding]
    # Slides that it could read and has not, any of which may be more severe.
    unread: int
    learned_from_patient: bool


def case_prediction(case: Case) -> CasePrediction | None:
    """By the current version. None if there is none, or if it has predicted no slide of the case."""
    if not (version := diagnoser(case.project_id)):
        return None
    made = diagnosed_by(version).filter(slide__case=case).select_related("slide").order_by(*MOST_SEVERE_FIRST)
    if not (findings := {each.slide_id: read_finding(each.folder) for each in made}):
        return None
    strange = any(each.unlike_training for each in findings.values())
    return CasePrediction(
        version,
        replace(findings[made[0].slide_id], unlike_training=strange),
        made[0].slide,
        findings,
        _readable(version).filter(case=case).exclude(pk__in=findings).count(),
        bool(learned_from(version, [case.patient_id])),
    )


def case_calls(version: ModelVersion, slides: Iterable[Slide]) -> dict[UUID, CaseCall]:
    """By case, from these slides alone, in three queries and with no file opened."""
    by_id = {slide.pk: slide for slide in slides}
    made = diagnosed_by(version).filter(slide__in=by_id).select_related("call").defer("call__embedding")
    cases = defaultdict(list)
    for each in made.order_by(*MOST_SEVERE_FIRST):
        cases[by_id[each.slide_id].case_id].append(each.call)
    readable = Counter(_readable(version).filter(pk__in=by_id).values_list("case", flat=True))
    diagnosed = Case.objects.filter(pk__in=cases).select_related("diagnosis")
    references = {case.pk: reference_class(case.diagnosis) for case in diagnosed}
    return {
        case: CaseCall(
            code=CODES[calls[0].rank],
            name=CLASS_NAMES[CODES[calls[0].rank]],
            probability=calls[0].probability,
            uncertain=calls[0].close_call or any(each.unlike_training for each in calls),
            unread=max(0, readable[case] - len(calls)),
            differs=references.get(case) not in (None, CODES[calls[0].rank]),
            synthetic=version.synthetic,
        )
        for case, calls in cases.items()
    }


def case_order(version: ModelVersion, *, by_disagreement: bool) -> Subquery:
    """A number for each case of a query. Whole classes come first, and probabilities break their ties."""
    rank, severity = F("call__rank") * 1.0, F("call__severity")
    deciding = diagnosed_by(version).filter(slide__case=OuterRef("pk")).order_by(*MOST_SEVERE_FIRST)
    if not by_disagreement:
        return Subquery(deciding.values(value=rank * len(CODES) + severity)[:1])
    classed = diagnoses_by_class(version.project_id)
    given = OuterRef("diagnosis")
    steps = [When(In(given, classed[code]), then=float(at)) for at, code in enumerate(CODES) if classed[code]]
    reference = models.Case(*steps, output_field=models.FloatField())
    return Subquery(deciding.values(value=Abs(rank - reference) * len(CODES) + Abs(severity - reference))[:1])


def _readable(version: ModelVersion) -> QuerySet[Slide]:
    has_tissue = Exists(Slice.objects.filter(slide=OuterRef("pk")))
    return Slide.objects.filter(has_tissue, stain__iexact=version.settings["stain"])
