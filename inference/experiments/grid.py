"""The settings that an experiment can compare."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, product
from typing import NamedTuple

from inference.kinds.diagnosis.patches import MASKS, SCALES
from workspace.errors import UserError

Several = tuple[str, ...]

MAX_SEEDS = 10
MAX_RUNS = 1000
SCATNET, BASELINE = "scatnet", "mil"

# The paper's, and the layers alone, which need no nests to be marked.
USUAL_MASKS: list[Several] = [
    ("EPN", "DMN-M"),
    ("EPN", "DMN"),
    ("EPN", "DMN-N", "DMN-M"),
    ("EP", "DE", "EPN", "DMN"),
    ("EPN",),
    ("DMN",),
    ("DMN-N", "DMN-M"),
    ("DMN-M",),
    ("EP", "DE"),
]
SCALE_SETS: list[Several] = [each for size in range(len(SCALES)) for each in combinations(SCALES, size + 1)]


class Setting(NamedTuple):
    architecture: str
    masks: Several
    scales: Several

    @property
    def inputs(self) -> str:
        name = " + ".join(["Slide", *self.masks]) if self.masks else "Slide alone"
        return f"{name}, attention MIL" if self.architecture == BASELINE else name

    @property
    def magnifications(self) -> str:
        return magnifications(self.scales)

    def __str__(self) -> str:
        return f"{self.inputs}, at {self.magnifications}"


def magnifications(scales: Several) -> str:
    return " & ".join(f"{each}x" for each in scales)


def grid(
    masks: Iterable[Collection[str]],
    scales: Iterable[Collection[str]],
    seeds: int,
    *,
    offered: Collection[str],
    baseline: bool,
) -> list[tuple[Setting, int]]:
    """Seed by seed, so that the first results cover every setting. The slide alone always takes part."""
    mask_sets = _distinct([(), *masks], [each for each in MASKS if each in offered], "masks")
    scale_sets = _distinct(filter(None, scales), SCALES, "magnifications")
    if not scale_sets:
        raise UserError("Choose at least one magnification.")
    if not 1 <= seeds <= MAX_SEEDS:
        raise UserError(f"The number of seeds must be from 1 to {MAX_SEEDS}.")
    settings = [Setting(SCATNET, *pair) for pair in product(mask_sets, scale_sets)]
    settings += [Setting(BASELINE, (), each) for each in scale_sets if baseline]
    if (count := len(settings) * seeds) > MAX_RUNS:
        raise UserError(f"That makes {count:,} runs, and an experiment may have {MAX_RUNS:,}. Choose fewer.")
    return [(setting, seed) for seed in range(seeds) for setting in settings]


def _distinct(sets: Iterable[Collection[str]], known: Sequence[str], what: str) -> list[Several]:
    sets = list(sets)
    if any(set(each) - set(known) for each in sets):
        raise UserError(f"These {what} are on offer: {', '.join(known) or 'none'}.")
    return list(dict.fromkeys(tuple(name for name in known if name in each) for each in sets))
