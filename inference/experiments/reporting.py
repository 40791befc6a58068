"""How far an experiment is, what it has found, and training what it chose."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from inference.evidence.cases import KIND
from inference.experiments.grid import Setting
from inference.experiments.running import CHANGED, choices_for, setting_of
from inference.experiments.tables import Row, tabulate
from inference.kinds.diagnosis.classes import CLASS_NAMES
from inference.kinds.diagnosis.options import offered_masks
from inference.models import Experiment, ExperimentRun
from inference.templatetags.durations import roughly
from inference.training import start_training
from workspace.errors import UserError
from workspace.models import Job, User

BY_RUN = ("f_score", "sensitivity", "specificity", "balanced_accuracy")


def runs_of(experiment: Experiment) -> list[ExperimentRun]:
    return list(experiment.runs.select_related("job").order_by("pk"))


def progress_of(experiment: Experiment, runs: Sequence[ExperimentRun]) -> dict[str, Any]:
    jobs = [each.job for each in runs if each.job and not each.scores]
    active = [each for each in jobs if each.state in Job.ACTIVE]
    left = 0 if experiment.stopped else len(active) + sum(not each.started for each in runs)
    done, begun = sum(bool(each.scores) for each in runs), sum(each.progress for each in active)
    status = f"{done:,} of {len(runs):,} runs done"
    # The latest, since the first runs also extract the features that later ones reuse.
    ends = sorted(each.job.finished_at for each in runs if each.scores and each.job and each.job.finished_at)[
        -6:
    ]
    if left and len(ends) > 1:
        pace = (ends[-1] - ends[0]).total_seconds() / (len(ends) - 1)
        status += f", {roughly(pace * (left - begun))} left"
    return {
        "runs": len(runs),
        "done": done,
        "left": left,
        "share": (done + begun) / len(runs),
        "status": status,
        "now": [
            f"{each.title}. {each.status}" for each in active if left and each.state == Job.State.RUNNING
        ],
        "problems": list(dict.fromkeys(filter(None, [experiment.stopped, *(each.error for each in jobs)]))),
        "resumable": not left and done < len(runs) and experiment.stopped != CHANGED,
    }


def results_of(runs: Sequence[ExperimentRun]) -> dict[str, Any] | None:
    scored = [(setting_of(each), each.scores) for each in runs if each.scores]
    return tabulate(scored) if scored else None


def train_chosen(experiment: Experiment, user: User) -> Job:
    if not (results := results_of(runs_of(experiment))):
        raise UserError("No run has finished, so nothing has been chosen yet.")
    best, used = results["rows"][0], experiment.settings
    choices = choices_for(Setting(best["architecture"], best["masks"], best["scales"]))
    if not best["masks"] and not offered_masks(experiment.project):
        del choices["masks"]
    duration = {"length": used["length"]} if used["length"] else {"steps": used["steps"]}
    settings = {"encoder": used["encoder"], "stain": used["stain"], "seed": 0, "choices": choices}
    return start_training(experiment.project, KIND, user, **settings, **duration)


def as_csv(experiment: Experiment, table: str) -> str:
    runs = runs_of(experiment)
    if not (results := results_of(runs)):
        raise UserError("No run has finished yet.")
    cells = [each for line in results["by_scales"]["lines"] for each in line["cells"] if each]
    tables = {
        "masks": map(_summary, results["by_masks"]),
        "confusion": (line for each in results["matrices"] for line in _confusion(each)),
        "scales": map(_summary, cells),
        "settings": map(_summary, results["rows"]),
        "runs": (_run(each) for each in runs if each.scores),
    }
    if table not in tables:
        raise UserError(f"Choose one of these tables: {', '.join(tables)}.")
    lines = [each | {"synthetic": int(experiment.synthetic)} for each in tables[table]]
    text = io.StringIO()
    writer = csv.DictWriter(text, lines[0] if lines else ["inputs"])
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue()


def _named(row: Row) -> Row:
    return {"inputs": row["inputs"], "magnifications": row["magnifications"], "seeds": len(row["values"])}


def _summary(row: Row) -> Row:
    spread = {f"test_f_score_{name}": row[name] for name in ("mean", "sd", "min", "max", "median")}
    rates = {f"test_{name}": row[name] for name in ("sensitivity", "specificity")}
    return _named(row) | {"validation_f_score_mean": row["validation"]} | spread | rates


def _confusion(row: Row) -> list[Row]:
    return [
        _named(row) | {"reference": code} | dict(zip(CLASS_NAMES, counts, strict=True))
        for code, counts in zip(CLASS_NAMES, row["confusion"], strict=True)
    ]


def _run(run: ExperimentRun) -> Row:
    setting, scores = setting_of(run), run.scores or {}
    values = {f"{split}_{name}": scores[split][name] for split in ("validation", "test") for name in BY_RUN}
    return {"inputs": setting.inputs, "magnifications": setting.magnifications, "seed": run.seed} | values
