"""What the next training would use, what it lacks, and how long it would take."""

import math
from typing import Any

from inference.choosing import choose_settings
from inference.encoder_choice import encoder_options
from inference.kinds.base import Kind
from inference.models import ModelVersion
from inference.survey import count_splits, survey_for
from slides.blinding import blinded_cases
from slides.models import Split
from workspace.errors import UserError
from workspace.models import Project, User

RUNS_CONSIDERED = 20
WOULD_TELL = (
    "Submit your independent readings first: what this model learns from could give a reference away."
)


def plan_training(project: Project, kind: Kind[Any], user: User | None = None) -> dict[str, Any]:
    """Changes nothing: patients get their splits only when a training starts."""
    if user and kind.learns_diagnoses and blinded_cases(user).filter(project=project).exists():
        return {"problem": WOULD_TELL}
    settings = choose_settings(project, kind)
    survey = survey_for(project, kind, settings["stain"], place=False)
    try:
        survey.check()
        problem = ""
    except UserError as error:
        problem = str(error)
    training, held_out = survey.counts(held_out=False), survey.counts(held_out=True)
    splits = count_splits(survey.slides)
    slides = sum(splits[split]["slides"] for split in (Split.TRAIN, "") if split in splits)
    lengths: dict[str, int] = {str(length): steps for length, steps in kind.steps.items()}
    if len(set(lengths.values())) == 1:
        lengths = {settings["length"]: settings["steps"]}
    elif not settings["length"]:
        lengths = {"": settings["steps"], **lengths}
    runs, estimated_from = _earlier_runs(project, kind, settings["encoder"])
    return {
        "problem": problem,
        "settings": settings | {"stain": survey.stain},
        "stains": survey.stains,
        "encoders": encoder_options(project, kind),
        "splits": splits,
        "synthetic": any(slide.synthetic for slide in survey.slides),
        "classes": [
            each | {"training": training[each["id"]], "held_out": held_out[each["id"]]}
            for each in survey.among_classes(training + held_out)
        ],
        "advice": kind.advice(project, survey.among_classes(training)),
        "notes": survey.notes,
        "lengths": [
            {"length": length, "steps": steps, "seconds": _estimate(kind, steps, slides, runs)}
            for length, steps in lengths.items()
        ],
        "estimated_from": estimated_from,
        "choices": [
            vars(choice) | {"several": choice.several, "chosen": settings["choices"][choice.name]}
            for choice in kind.choices(project)
        ],
    }


def _earlier_runs(project: Project, kind: Kind[Any], encoder: str) -> tuple[list[ModelVersion], str]:
    alike = ModelVersion.objects.filter(kind=kind.name, imported=False, settings__encoder=encoder)
    alike = alike.only("settings", "splits", "training_seconds").order_by("-created_at")
    for runs, source in [(alike.filter(project=project), "project"), (alike, "installation")]:
        if found := list(runs[:RUNS_CONSIDERED]):
            return found, source
    return [], "guess"


def _estimate(kind: Kind[Any], steps: int, slides: int, runs: list[ModelVersion]) -> int:
    """The kind's own guess, corrected by how far off it was for the run of the nearest length."""
    seconds = kind.guess_seconds(steps, slides)
    if runs:
        run = min(runs, key=lambda each: abs(math.log(each.settings["steps"] / steps)))
        slides_then = run.splits.get(Split.TRAIN, {}).get("slides", 1)
        seconds *= run.training_seconds / kind.guess_seconds(run.settings["steps"], slides_then)
    return math.ceil(seconds)
