"""The diagnosis model as one more reader. It has no viewing, so it is in none of the mixed models."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from slides.aids import Aid, aids
from slides.models import Slide
from studies.analysis.concordance import against_reference, by_reader, compare
from studies.analysis.variables import Record, StudyData
from studies.models import Study, StudyCase
from studies.schemes import FOUR_CLASSES, ORDERS, Scheme
from studies.statistics.clustered import Pair
from workspace.errors import UserError
from workspace.models import User

ORDER = ORDERS[Scheme.FOUR]
OTHER = "Other"


def model_of(study: Study) -> Aid | None:
    """The one that aided its readers, if that gives diagnoses, or else the current one."""
    current = aids().diagnoser(study.project_id)
    if current and study.aid:
        versions = aids().versions(study.project_id)
        return next((each for each in versions if (each.id, each.kind) == (study.aid, current.kind)), current)
    return current


def model_reader(study: Study, data: StudyData) -> dict[str, Any] | None:
    """The model and the readers on the same cases, in the four classes that the model knows."""
    if study.simulated or not (model := model_of(study)) or not (slides := _slides_of(study)):
        return None
    in_four, read = _four_classes(study), {each["case"] for each in data.first_unaided}
    learned = aids().learned_from(model.id, {each.case.patient_id for own in slides.values() for each in own})
    calls = aids().calls(model.id, [each for own in slides.values() for each in own])
    pairs, left_out = {}, Counter[str]()
    for case, own in slides.items():
        if str(case) not in read:
            continue
        reference, call = in_four(case.reference, case.category), calls.get(own[0].case_id)
        patient = own[0].case.patient_id
        if reference == OTHER:
            left_out["unclassed"] += 1
        elif patient in learned:
            left_out["learned"] += 1
        elif not call or call.unread:
            left_out["unpredicted"] += 1
        else:
            # One reader makes no cluster, so the patients stand for both kinds.
            pairs[str(case)] = Pair(str(patient), str(patient), reference, call.code)
    records = [_reclassed(each, in_four) for each in data.first_unaided if each["case"] in pairs]
    sides = {"Readers": against_reference(records), "The model": list(pairs.values())}
    return {
        "id": model.id,
        "title": model.title,
        "synthetic": model.synthetic,
        "imported": model.imported,
        "cases": len(pairs),
        "left_out": dict(left_out),
        "order": list(ORDER),
        "accuracy": [compare(label, each, ORDER) for label, each in sides.items() if each],
        "by_reader": by_reader(records, ORDER),
    }


def have_model_read(study: Study, user: User) -> None:
    if not (model := model_of(study)):
        raise UserError("This project has no diagnosis model yet. Train one first.")
    aids().predict(model.id, [each for own in _slides_of(study).values() for each in own], user)


def _slides_of(study: Study) -> dict[StudyCase, list[Slide]]:
    """Those that the readers saw. A case that has since lost any of them is left out."""
    present = Slide.objects.filter(case__study_cases__study=study).select_related("case")
    known = {(str(slide.case_id), str(slide.pk)): slide for slide in present}
    cases = study.cases.exclude(case=None).defer("rois")
    keys = {case: [(str(case.case_id), pk) for pk in case.slides] for case in cases}
    return {
        case: [known[key] for key in own] for case, own in keys.items() if own and set(own) <= known.keys()
    }


def _four_classes(study: Study) -> Callable[[str, str], str]:
    """From a diagnosis's name and its category in the study's own scheme."""
    classes = dict(study.project.diagnoses.values_list("name", "mpath_1"))

    def in_four(name: str, category: str) -> str:
        if study.scheme == Scheme.FOUR:
            return category if category in ORDER else OTHER
        return FOUR_CLASSES.get(category if study.scheme == Scheme.MPATH_1 else classes.get(name, ""), OTHER)

    return in_four


def _reclassed(record: Record, in_four: Callable[[str, str], str]) -> Record:
    return record | {
        "category": in_four(record["diagnosis"], record["category"]),
        "reference_category": in_four(record["reference"], record["reference_category"]),
    }
