"""Everything that a study's results page shows, as one JSON document."""

from dataclasses import asdict
from typing import Any

from studies.analysis import concordance
from studies.analysis.concordance import against_reference, compare, grouped
from studies.analysis.odds import fit_family, fit_model
from studies.analysis.plan import Plan
from studies.analysis.variables import StudyData

_LEVELS = {"expert": "Qualified pathologists", "trainee": "Readers in training"}


def results(data: StudyData, plan: Plan) -> dict[str, Any]:
    first, order = data.first_unaided, data.order
    judged, levels = against_reference(first), grouped(first, "level")
    groups = {"All readers": judged}
    if len(levels) > 1:
        groups |= {label: against_reference(levels[level]) for level, label in _LEVELS.items()}
    repeated = concordance.between_rounds(data.records)
    return {
        "simulated": data.simulated,
        "readings": len(data.records),
        "first_unaided_readings": len(first),
        "readers": len(grouped(data.records, "reader")),
        "cases": len(grouped(data.records, "case")),
        "order": list(order),
        "covariates": [
            {"name": each.name, "label": each.label, "chosen": each in plan.chosen} for each in plan.offered
        ],
        "strict_roi": plan.strict_roi,
        "models": [asdict(each) for each in fit_family(plan.viewing)],
        "accuracy": [compare(label, pairs, order) for label, pairs in groups.items() if pairs],
        "by_class": concordance.by_class(judged, order),
        "by_reader": concordance.by_reader(first, order),
        "fleiss": concordance.within_sets(first),
        "repeatability": [compare("Round 2 against round 1", repeated, order)] if repeated else [],
        "aid": _aid(data, plan),
    }


def _aid(data: StudyData, plan: Plan) -> dict[str, Any] | None:
    if plan.aid is None:
        return None
    arms = grouped(plan.aid.records, "arm")
    labels = {"unaided": "Without the model", "aided": "With the model"}
    return {
        "model": asdict(fit_model(plan.aid)),
        "arms": [
            compare(label, against_reference(arms[arm]), data.order)
            for arm, label in labels.items()
            if arms[arm]
        ],
    }
