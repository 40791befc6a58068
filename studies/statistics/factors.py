"""A predictor that is a choice, as columns of 0 and 1."""

from collections.abc import Sequence


def indicators(values: Sequence[str], levels: Sequence[str]) -> tuple[str, dict[str, list[float]]]:
    """The first of `levels` that occurs, which is the baseline, and a column for each other that does."""
    present = set(values)
    baseline, *others = [level for level in levels if level in present] or [""]
    return baseline, {level: [float(value == level) for value in values] for level in others}
