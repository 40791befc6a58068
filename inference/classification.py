"""The report of any model that classifies, as `Evaluation.details`. `_classification.html` shows it."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from annotations.statistics.calibration import calibration
from annotations.statistics.confusion import confusion_matrix, scores
from annotations.statistics.kappa import cohen_kappa
from annotations.statistics.roc import MIN_PATIENTS, Ranking, area_under_curve
from inference.classification_plots import calibration_figure, confusion_figure, roc_figure


def classification_details(
    references: ArrayLike,
    probabilities: ArrayLike,
    patients: Sequence[Hashable],
    names: Sequence[str],
    *,
    unit: str = "cases",
    ordered: bool = False,
    calls: ArrayLike | None = None,
) -> dict[str, Any]:
    """Each item has a reference (a position in `names`), a row of probabilities over `names`, and a patient.

    A class that the model lacks has a column of zeros. Of two classes, the second is the positive one.
    `calls` are the classes given, where those are not the likeliest. `ordered` classes add a weighted kappa.
    """
    truth, shares = np.asarray(references, int), np.asarray(probabilities, float)
    given = shares.argmax(1) if calls is None else np.asarray(calls, int)
    matrix = confusion_matrix(truth.tolist(), given.tolist(), range(len(names)))
    found, people = scores(matrix), len(set(patients))
    rankings = {at: Ranking(truth == at, shares[:, at]) for at in range(len(names) == 2, len(names))}
    areas = {at: area for at in rankings if (area := area_under_curve(rankings[at], patients))}
    calibrated = calibration(shares[np.arange(len(given)), given], given == truth)
    # Kappa's interval takes the items as independent, which those of one patient are not.
    independent = people == len(truth) and people >= 2 * MIN_PATIENTS

    def kappa(weighted: bool) -> dict[str, Any] | None:
        if not (value := cohen_kappa(matrix, "quadratic" if weighted else None)):
            return None
        return {"kappa": value.kappa} | ({"low": value.low, "high": value.high} if independent else {})

    curves = [(names[at], rankings[at].curve(), area) for at, area in areas.items()]
    return {
        "unit": unit,
        "count": len(truth),
        "patients": people,
        "f_score": found.accuracy,
        "sensitivity": found.accuracy,
        "specificity": found.micro_specificity,
        "balanced_accuracy": found.balanced_accuracy,
        "kappa": kappa(False),
        "weighted_kappa": kappa(True) if ordered and len(names) > 2 else None,
        "calibration_error": calibrated.error,
        "classes": [
            {
                "name": name,
                "count": int(matrix[at].sum()),
                "f_score": found.f_score[at],
                "sensitivity": found.sensitivity[at],
                "specificity": found.specificity[at],
                "roc": asdict(areas[at]) if at in areas else None,
                "called": matrix[at].tolist(),
            }
            for at, name in enumerate(names)
        ],
        "figures": [
            confusion_figure(matrix, names, unit),
            *([roc_figure(curves, unit)] if curves else []),
            calibration_figure(calibrated, unit),
        ],
    }


def class_f_scores(details: dict[str, Any], ids: Sequence[str]) -> dict[str, float]:
    """For `Evaluation.classes`: those that occur in the references. `ids` are in the order of the names."""
    return {key: each["f_score"] for key, each in zip(ids, details["classes"], strict=True) if each["count"]}
