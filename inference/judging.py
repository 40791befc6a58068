"""Scores on held-out patients. Validation decides which version serves, and test only reports."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NotRequired, TypedDict

from inference.kinds.base import Example, Place, Trained, trained
from inference.models import ModelVersion
from inference.sources import Progress, part_of
from inference.survey import Survey
from slides.models import Split
from workspace.errors import describe_fault

MAX_WORST = 12


class Score(TypedDict):
    mean: float
    classes: dict[str, float]
    patients: int
    synthetic: bool
    basis: str
    # An imported version has neither of these two.
    worst: NotRequired[list[Place]]
    details: NotRequired[dict[str, Any]]
    version: NotRequired[int]  # The rival's number.


def score_held_out(
    survey: Survey,
    examples: Mapping[str, Sequence[Example[Any]]],
    model: Trained,
    rival: ModelVersion | None,
    progress: Progress,
) -> dict[str, Score]:
    """The rival is scored afresh, as "previous": its own report may rest on other marks."""
    scores, stages = {}, 3 if rival else 2
    for index, split in enumerate((Split.VALIDATION, Split.TEST)):
        stage = part_of(progress, index / stages, (index + 1) / stages)
        if score := _score(survey, model, examples[split], stage):
            scores[split.value] = score
    if rival:
        try:
            score = _score(survey, trained(rival), examples[Split.VALIDATION], part_of(progress, 2 / 3, 1))
        except Exception as fault:
            # A model from elsewhere that does not run must not keep the project from training its own.
            if not rival.imported:
                raise
            describe_fault(fault, f"Scoring the imported model {rival.pk}")
            score = None
        if score:
            scores["previous"] = score | {"version": rival.number, "worst": [], "details": {}}
    return scores


def _score(
    survey: Survey, model: Trained, held_out: Sequence[Example[Any]], progress: Progress
) -> Score | None:
    if not held_out or not (found := survey.kind.evaluate(model, held_out, progress)).classes:
        return None
    return Score(
        mean=fmean(found.classes.values()),
        classes={each["name"]: found.classes[each["id"]] for each in survey.among_classes(found.classes)},
        patients=len({each.slide.case.patient_id for each in held_out}),
        synthetic=any(each.slide.synthetic for each in held_out),
        basis=found.basis,
        worst=found.worst[:MAX_WORST],
        details=found.details,
    )


def judge(scores: Mapping[str, Score], current: ModelVersion | None, *, automatic: bool) -> tuple[bool, str]:
    """Whether the new version becomes current, and the sentence that says why."""
    ours, theirs = scores.get(Split.VALIDATION), scores.get("previous")
    if current and ours and theirs and theirs["version"] == current.number:
        new, old = ours["mean"], theirs["mean"]
        outcome = "Made current" if new >= old else "Not made current"
        return new >= old, (
            f"{outcome}: it scored {new:.3f} on the validation patients, "
            f"and version {current.number} scored {old:.3f}."
        )
    if current and theirs and theirs["version"] != current.number:
        return False, f"Not made current: version {current.number} was made current while it was checked."
    if current and automatic:
        return False, (
            f"Not made current: it was trained automatically, and could not be compared with version "
            f"{current.number} on validation patients."
        )
    if ours:
        return True, "Made current: no current model of this stain stood against it."
    if scores:
        return True, "Made current without a comparison: no patient is held out for validation yet."
    return True, "Made current unchecked: no patient is held out yet, so there is no held-out score."
