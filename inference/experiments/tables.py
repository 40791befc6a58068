"""An experiment's results. Validation makes every choice, and the test cases only fill the tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median, stdev
from typing import Any, TypedDict

import numpy as np

from inference.experiments.grid import BASELINE, SCALE_SETS, SCATNET, Setting

Row = dict[str, Any]


class Outcome(TypedDict):
    """Of one run on one split, by case. The first three are micro averages."""

    f_score: float
    sensitivity: float
    specificity: float
    balanced_accuracy: float
    confusion: list[list[int]]


def outcome_of(details: dict[str, Any]) -> Outcome:
    """From `classification_details`."""
    return Outcome(
        f_score=details["f_score"],
        sensitivity=details["sensitivity"],
        specificity=details["specificity"],
        balanced_accuracy=details["balanced_accuracy"],
        confusion=[each["called"] for each in details["classes"]],
    )


def tabulate(runs: Iterable[tuple[Setting, dict[str, Outcome]]]) -> dict[str, Any]:
    """Rows come best first. Each table varies one thing, and holds the others at the best ScATNet's."""
    seeds = defaultdict(list)
    for setting, scores in runs:
        seeds[setting].append(scores)
    rows = sorted((_row(*each) for each in seeds.items()), key=_merit)
    own = [each for each in rows if each["architecture"] == SCATNET]
    at_best = [each for each in rows if each["scales"] == (own or rows)[0]["scales"]]
    masked = next((each["masks"] for each in at_best if each["masks"]), None)
    inputs = [(SCATNET, ()), (SCATNET, masked), (BASELINE, ())]
    return {
        "rows": rows,
        "by_masks": at_best,
        "matrices": [each for pair in inputs[:2] for each in at_best if _inputs(each) == pair],
        "by_scales": _by_scales([each for pair in inputs for each in rows if _inputs(each) == pair]),
    }


def _row(setting: Setting, seeds: Sequence[dict[str, Outcome]]) -> Row:
    tests = [each["test"] for each in seeds]
    values = [each["f_score"] for each in tests]
    return setting._asdict() | {
        "name": str(setting),
        "inputs": setting.inputs,
        "magnifications": setting.magnifications,
        "validation": fmean(each["validation"]["f_score"] for each in seeds),
        "values": values,
        "mean": fmean(values),
        "sd": stdev(values) if len(values) > 1 else None,
        "min": min(values),
        "max": max(values),
        "median": median(values),
        "sensitivity": fmean(each["sensitivity"] for each in tests),
        "specificity": fmean(each["specificity"] for each in tests),
        "confusion": np.mean([each["confusion"] for each in tests], axis=0).round(1).tolist(),
    }


def _merit(row: Row) -> tuple[Any, ...]:
    """Of equals, the one that costs least to run."""
    cost = len(row["masks"]), len(row["scales"]), SCALE_SETS.index(row["scales"])
    return -round(row["validation"], 9), *cost, row["architecture"] == BASELINE, row["masks"]


def _inputs(row: Row) -> tuple[str, Any]:
    return row["architecture"], row["masks"]


def _by_scales(rows: Sequence[Row]) -> dict[str, Any]:
    columns = list(dict.fromkeys(each["inputs"] for each in rows))
    cells = {(each["magnifications"], each["inputs"]): each for each in rows}
    ordered = sorted(rows, key=lambda each: SCALE_SETS.index(each["scales"]))
    return {
        "columns": columns,
        "lines": [
            {"magnifications": name, "cells": [cells.get((name, column)) for column in columns]}
            for name in dict.fromkeys(each["magnifications"] for each in ordered)
        ],
    }
