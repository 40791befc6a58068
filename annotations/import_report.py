"""An import's plan as the documents that commands, the API and the page show."""

from collections import defaultdict
from dataclasses import asdict
from itertools import groupby
from typing import Any

import shapely

from annotations.formats import placing
from annotations.formats.outlines import as_array, moved
from annotations.import_plan import Plan
from annotations.stored import frame_of
from slides.models import Slide

MOST_GROUPS = 300
MOST_DRAWN = 20_000
MOST_RANGES = 50
PREVIEW_SIDE = 1000


def report(plan: Plan, each_skipped: bool = True) -> dict[str, Any]:
    """A job's result is sent to every open page, so it does without a line for each skipped shape."""
    contents = plan.contents
    lines = (
        {"skipped": [f"Shape {number}: {why}" for number, why in contents.skipped]} if each_skipped else {}
    )
    return {
        "imported": len(contents.features),
        "cells": len(plan.cells.features),
        **lines,
        "format": contents.format,
        "skipped_by_reason": _by_reason(contents.skipped),
        "notes": contents.notes,
        "labels": sorted(plan.labels),
        "complete": sorted(plan.complete),
    }


def _by_reason(skipped: list[tuple[int, str]]) -> list[dict[str, Any]]:
    numbers = defaultdict(list)
    for number, reason in skipped:
        numbers[reason].append(number)
    return [{"reason": reason, "count": len(own), "shapes": _ranges(own)} for reason, own in numbers.items()]


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    shown = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_RANGES]]
    return ", ".join(shown) + (" and more" if len(runs) > MOST_RANGES else "")


def preview(plan: Plan, slide: Slide) -> dict[str, Any]:
    """The report, with the file's groups, and its outlines coarse enough to draw over a thumbnail."""
    contents, frame = plan.contents, frame_of(slide)
    lists = (plan.cells.features, contents.features)
    shown = [each for features in lists for each in features[:: len(features) // MOST_DRAWN + 1]]
    coarse = shapely.simplify(
        as_array([each.geometry for each in shown]), max(frame.bounds[2:]) / PREVIEW_SIDE
    )
    outlines = map(shapely.geometry.mapping, moved(coarse, lambda points: points.round(1)))
    settled = contents.covers_slide and contents.corner is None
    return {
        **report(plan, each_skipped=False),
        "groups": [asdict(group) for group in list(plan.groups.values())[:MOST_GROUPS]],
        "detections": plan.detections,
        "origin": contents.origin if placing.has_choice_of_origin(contents, frame) else None,
        "differs_in_scale": placing.differs_in_scale(contents, frame) and not settled,
        "shapes": [
            {"group": each.group, "geometry": outline} for each, outline in zip(shown, outlines, strict=True)
        ],
    }
