"""Scores on held-out patients. Validation decides which version serves, and test only reports."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, TypedDict

from inference.kinds.base import Example, Trained, trained
from inference.models import ModelVersion
from inference.sources import Progress, part_of
from inference.survey import Survey
from slides.models import Split


class Score(TypedDict):
    mean: float
    classes: dict[str, float]
    patients: int
    synthetic: bool


def score_held_out(
    survey: Survey,
    examples: Mapping[str, Sequence[Example[Any]]],
    model: Trained,
    rival: ModelVersion | None,
    progress: Progress,
) -> dict[str, Score]:
    """The rival is scored afresh, as "previous": its own report may rest on other marks."""
    trials = [(split.value, model, examples[split]) for split in (Split.VALIDATION, Split.TEST)]
    if rival:
        trials.append(("previous", trained(rival), examples[Split.VALIDATION]))
    scores = {}
    for index, (name, tried, held_out) in enumerate(trials):
        if not held_out:
            continue
        stage = part_of(progress, index / len(trials), (index + 1) / len(trials))
        if found := survey.kind.evaluate(tried, held_out, stage).classes:
            scores[name] = Score(
                mean=fmean(found.values()),
                classes={each["name"]: found[each["id"]] for each in survey.among_classes(found)},
                patients=len({each.slide.case.patient_id for each in held_out}),
                synthetic=any(each.slide.synthetic for each in held_out),
            )
    return scores


def judge(scores: Mapping[str, Score], rival: ModelVersion | None) -> tuple[bool, str]:
    """Whether the new version becomes current, and the sentence that says why."""
    if Split.VALIDATION not in scores:
        if scores:
            return True, "Made current without a comparison: no patient is held out for validation yet."
        return True, "Made current unchecked: no patient is held out yet, so there is no held-out score."
    if rival is None or "previous" not in scores:
        return True, "Made current: no current model of this stain stood against it."
    new, old = scores[Split.VALIDATION]["mean"], scores["previous"]["mean"]
    comparison = (
        f"it scored {new:.3f} on the validation patients, and version {rival.number} scored {old:.3f}."
    )
    return (True, f"Made current: {comparison}") if new >= old else (False, f"Not made current: {comparison}")
