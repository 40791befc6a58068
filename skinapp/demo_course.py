"""The demo's courses. What they teach is read from what each synthetic slide is known to show."""

from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from annotations.geometry import write_geometry
from slides.models import Slide
from slides.synthetic import Truth
from tutoring.checklist import checklist
from tutoring.content import regions_of
from tutoring.models import Course, Exercise, Question
from tutoring.teaching.building import add_cases
from tutoring.teaching.questions import PROMPTS, TOLERANCES, measured_keys, save_question
from workspace.accounts import operator

Kind = Question.Kind
TITLES = {
    Course.Mode.STUDY: "Guided tours (synthetic)",
    Course.Mode.PRACTICE: "Practice with hints (synthetic)",
    Course.Mode.EXAM: "A short exam (synthetic)",
}
INTRODUCTION = (
    "A program drew these slides and wrote their notes. They show how the tutor works, not real skin."
)
HISTORY = "Synthetic case, with no patient behind it. A pigmented lesion, in two slices."

_NEVUS = "Small, even melanocytes in nests at the tips of the rete ridges. None climbs the epidermis."
_IN_SITU = "Large, varied melanocytes in nests that run together, and single ones high in the epidermis."
_INVASIVE = "The deepest nests. Their cells are as large and varied as those above: they do not mature."
_DERMIS = ["No melanocytes", "Only nests that mature with depth", "Atypical nests that do not mature"]


def add_to_courses(slide: Slide, truth: Truth) -> None:
    """The exam stays closed, since an open one would keep these cases out of the other two."""
    for mode, title in TITLES.items():
        settings = {"introduction": INTRODUCTION, "for_everyone": True, "is_open": mode != Course.Mode.EXAM}
        course, _ = slide.project.courses.get_or_create(
            title=title, mode=mode, defaults={**settings, "minutes": 10}
        )
        [exercise] = add_cases(course, [slide.case_id])
        # The later courses take their content from the first.
        if mode == Course.Mode.STUDY:
            _write_lesson(exercise, slide, truth)
            _ask(exercise, slide, truth)


def _telling_slice(truth: Truth) -> BaseGeometry:
    return min(truth.slices, key=truth.roi.centroid.distance)


def _write_lesson(exercise: Exercise, slide: Slide, truth: Truth) -> None:
    benign, invasive = truth.diagnosis_class == "MMD", truth.breslow_mm is not None
    junction = _NEVUS if benign else _IN_SITU
    note = _INVASIVE if invasive else junction
    names = ["Regular junctional nests"] if benign else ["Pagetoid spread", "Severe atypia"]
    if invasive:
        names.append("Dermal invasion")
        point = f"Invasion is {truth.breslow_mm} mm deep. Without an ulcer, 0.8 mm divides pT1a from pT1b."
    elif benign:
        point = "Orderly nests of bland cells, with no upward spread, make a nevus."
    else:
        point = "The atypical cells stay above the basement membrane, so the melanoma is in situ."

    def stop(area: BaseGeometry, caption: str, width_um: float = 0) -> dict[str, Any]:
        left, top, right, bottom = area.bounds
        width = width_um / truth.mpp
        size = {"width": width or 1.1 * (right - left), "height": 0.7 * width or 1.1 * (bottom - top)}
        centre = {"x": (left + right) / 2, "y": (top + bottom) / 2}
        return {"slide": str(slide.pk), **centre, **size, "seconds": 6, "caption": caption}

    section = _telling_slice(truth)
    nest = max(shapely.get_parts(truth.regions["EPN"] & section), key=lambda one: one.area)
    exercise.tour = [
        stop(shapely.union_all(truth.slices), "Begin with every slice. The worst one decides the diagnosis."),
        stop(section, "In this slice, see how wide the lesion is and how deep it goes."),
        stop(nest, junction, 450),
        *([stop(truth.roi, _INVASIVE, 550)] if invasive else []),
    ]
    exercise.history, exercise.teaching_point = HISTORY, point
    exercise.roi_notes = {str(region.uid): {"note": note} for region in regions_of(exercise)}
    exercise.save()
    exercise.findings.set(checklist(slide.project).filter(name__in=names))


def _ask(exercise: Exercise, slide: Slide, truth: Truth) -> None:
    def ask(kind: str, prompt: str = "", **key: Any) -> None:
        asked = {"kind": kind, "prompt": prompt or PROMPTS[kind], "tolerance": TOLERANCES.get(kind, 0)}
        save_question(Question(project=slide.project, exercise=exercise, slide=slide, **asked, **key))

    def areas(nests: BaseGeometry, gap_um: float) -> list[dict[str, Any]]:
        """Nests that lie close together are one area."""
        gap = gap_um / truth.mpp
        return [write_geometry(nests.buffer(gap, quad_segs=3).buffer(-0.8 * gap, quad_segs=3).simplify(4))]

    ask(Kind.DIAGNOSIS, points=3)
    melanoma, nevus = truth.regions["DMN-M"], truth.regions["DMN-N"]
    if melanoma.is_empty:
        ask(
            Kind.FIND,
            "Point to a nest of melanocytes at the junction.",
            shapes=areas(truth.regions["EPN"], 20),
        )
    ask(
        Kind.CHOICE,
        "What does the dermis hold?",
        choices=_DERMIS,
        correct=[int(not nevus.is_empty) if melanoma.is_empty else 2],
    )
    measured = measured_keys(operator(), slide.case)
    for kind in measured if truth.diagnosis_class == "T1b" else measured.keys() & {Kind.BRESLOW}:
        ask(kind, value=measured[kind]["value"], shapes=measured[kind]["shapes"])
    if truth.diagnosis_class == "T1a":
        prompt = "In the slice where they go deepest, draw one outline round the atypical dermal nests."
        ask(Kind.OUTLINE, prompt, shapes=areas(melanoma & _telling_slice(truth), 100))
