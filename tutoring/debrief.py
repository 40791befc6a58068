"""What the debrief adds to an answered attempt. Only for someone who may see the reference."""

from typing import Any

from annotations.shapes import reference_rois
from inference.evidence.cases import case_prediction
from inference.kinds.diagnosis.classes import CLASS_NAMES
from slides.api.catalogue import ImageSerializer
from slides.models import Case, Slide
from studies.dwell import describe_heatmaps
from studies.gathering import experts_viewing
from studies.tracks import bring_up_to_date, describe_views
from tutoring.coaching.mistakes import ADVICE, TITLES, Mistake
from tutoring.coaching.treatment import CAUTION, consequence
from tutoring.content import slides_of
from tutoring.models import Attempt, Question

MOST_EXPERT_PATHS = 5


def compare_viewing(attempt: Attempt, slide: Slide) -> dict[str, Any]:
    """Experts are not named."""
    bring_up_to_date(attempt.exercise.case.tracks.filter(pk=attempt.track_id))
    own = [stored.views for stored in attempt.track.viewings.filter(slide=slide)]
    experts = [each for each in experts_viewing(slide) if each.sitting.track != attempt.track_id]
    groups = [own, [each.views for each in experts]] if experts else [own]
    return {
        "path": [view for views in own for view in describe_views(views, slide.mpp_x)],
        "expert_paths": [describe_views(each.views, slide.mpp_x) for each in experts[:MOST_EXPERT_PATHS]],
        "experts": len({each.sitting.person for each in experts}),
        "simulated": any(each.sitting.simulated for each in experts),
        "heatmaps": describe_heatmaps(groups, slide.bounds, slide.mpp_x),
    }


def describe_look_alike(case: Case) -> dict[str, Any] | None:
    """Its first slide with an ROI, or else its first."""
    marked = [(slide, [roi.geometry for roi in reference_rois(slide)]) for slide in slides_of(case)]
    if not marked:
        return None
    slide, rois = min(marked, key=lambda pair: not pair[1])
    return {"diagnosis": str(case.diagnosis), "image": ImageSerializer(slide).data, "rois": rois}


def describe_call(case: Case) -> dict[str, Any] | None:
    """What the diagnosis model makes of the case, if there is one."""
    made = case_prediction(case)
    if made is None:
        return None
    return {
        "name": CLASS_NAMES[made.finding.predicted],
        "uncertain": made.finding.uncertain,
        "learned": made.learned_from_patient,
        "synthetic": made.version.synthetic,
    }


def lessons(attempt: Attempt) -> dict[str, Any]:
    """The words of the debrief, for its template."""
    chosen, reference = attempt.answer, attempt.reference
    mistake = Mistake(attempt.error) if attempt.error else None
    questions = list(attempt.exercise.questions.all())
    treatment = None
    if chosen and reference and not attempt.correct:
        treatment = consequence((chosen.name, chosen.mpath_1), (reference.name, reference.mpath_1))
    return {
        "mistake": mistake and TITLES[mistake],
        "advice": mistake and ADVICE.get(mistake),
        "treatment": treatment,
        "caution": CAUTION,
        "marked": [
            (each, attempt.marks[str(each.pk)]) for each in questions if str(each.pk) in attempt.marks
        ],
        "explanations": [
            each.explanation
            for each in questions
            if each.kind == Question.Kind.DIAGNOSIS and each.explanation
        ],
        "other_findings": attempt.findings.exclude(pk__in=attempt.findings_seen.all()),
    }
