"""What the user pointed at, in window pixels, and the part of SAM's mask that they meant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from inference.assist.vectorising import Flags, components
from inference.assist.windows import SIDE

# Holes below this share of the area are gaps between cells, unless the user clicked one away.
SMALL_HOLE = 0.02
# A structure takes less of the view than this. More is the whole tissue, or the glass.
LARGEST_SHARE = 0.25
FAIR_RATING = 0.4


class Click(NamedTuple):
    x: float
    y: float
    inside: bool = True


@dataclass(frozen=True)
class Prompt:
    clicks: tuple[Click, ...] = ()
    # Left, top, right and bottom.
    box: tuple[float, float, float, float] | None = None
    # The area of a single cell.
    cell: float = 0

    def before_last_click(self) -> "Prompt | None":
        is_first = len(self.clicks) + bool(self.box) < 2
        return None if is_first else replace(self, clicks=self.clicks[:-1])


def likeliest(masks: Sequence[Flags], ratings: Sequence[float], prompt: Prompt) -> int:
    """Of SAM's masks for a lone click. By rating alone, it would be the nucleus that the click fell on."""
    if len(masks) == 1:
        return 0
    shrink = SIDE / len(masks[0])
    coarse = Prompt(tuple(Click(click.x / shrink, click.y / shrink) for click in prompt.clicks))
    areas = [np.count_nonzero(meant_part(mask, coarse)) * shrink**2 for mask in masks]
    sized = [index for index, area in enumerate(areas) if prompt.cell < area < LARGEST_SHARE * SIDE**2]
    if fair := [index for index in sized if ratings[index] >= FAIR_RATING]:
        return max(fair, key=areas.__getitem__)
    return max(sized or range(len(masks)), key=ratings.__getitem__)


def meant_part(mask: Flags, prompt: Prompt) -> Flags:
    """SAM also marks look-alikes elsewhere. Keep what was clicked, and the largest part in a box."""
    numbers = components(mask)
    kept = _clicked(numbers, prompt, inside=True)
    if prompt.box:
        left, top, right, bottom = np.clip(prompt.box, 0, None).astype(int)
        kept += _largest(numbers[top : bottom + 1, left : right + 1])
    part = np.isin(numbers, kept or _largest(numbers))
    holes = ndimage.label(~part)[0]
    is_small = np.bincount(holes.ravel()) < SMALL_HOLE * np.count_nonzero(part)
    is_small[_clicked(holes, prompt, inside=False)] = False
    return np.asarray(part | is_small[holes])


def _clicked(numbers: np.ndarray, prompt: Prompt, *, inside: bool) -> list[int]:
    found = (numbers[int(click.y), int(click.x)] for click in prompt.clicks if click.inside == inside)
    return [number for number in found if number]


def _largest(numbers: np.ndarray) -> list[int]:
    found = numbers[numbers > 0]
    return [int(np.bincount(found).argmax())] if found.size else []
