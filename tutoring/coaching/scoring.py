"""The credit that an answer earns against the teacher's key. No model has a say."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from annotations.skin.breslow import measure_thickness
from annotations.skin.lengths import Mpp
from annotations.skin.mitoses import SAME_FIGURE_UM, count_mitoses
from annotations.skin.staging import recorded_thickness, t_category

USUAL_DICE = 0.7
# By how much a click may miss.
SLACK_UM = 10


class Key(NamedTuple):
    shapes: Sequence[BaseGeometry] = ()
    value: float = 0
    tolerance: float = 0
    mpp: Mpp | None = None
    choices: Sequence[str] = ()
    correct: Sequence[int] = ()


class Mark(NamedTuple):
    # From 0 to 1, or None if the question could not be answered and is left out.
    credit: float | None
    given: str = "Not answered"
    expected: str = ""
    remark: str = ""


NO_SCALE = Mark(None, remark="The slide has no scale, so this question does not count.")


def mark_find(key: Key, shapes: Sequence[BaseGeometry]) -> Mark:
    if not shapes:
        return Mark(0)
    slack = SLACK_UM / key.mpp[0] if key.mpp else SLACK_UM
    found = any(shapes[0].dwithin(area, slack) for area in key.shapes)
    return Mark(float(found), "On the structure" if found else "Not on the structure")


def mark_outline(key: Key, shapes: Sequence[BaseGeometry]) -> Mark:
    """Credit rises from none at half the overlap that is asked for."""
    needed = key.tolerance or USUAL_DICE
    if not shapes:
        return Mark(0)
    drawn, wanted = shapely.union_all(shapes), shapely.union_all(key.shapes)
    shared = drawn.intersection(wanted).area
    dice = 2 * shared / (drawn.area + wanted.area)
    covered, outside = shared / (wanted.area or 1), max(0, 1 - shared / drawn.area)
    remark = f"You covered {covered:.0%} of the reference, and {outside:.0%} of your outline lies outside it."
    remark += f" Full credit takes {needed:.0%} overlap."
    return Mark(min(1, max(0, 2 * dice / needed - 1)), f"{dice:.0%} overlap (Dice)", remark=remark)


def _by_distance(gap: Decimal, tolerance: float) -> float:
    allowed = Decimal(str(tolerance))
    return 1 if abs(gap) <= allowed else 0.5 if abs(gap) <= 2 * allowed else 0


def _give_or_take(key: Key) -> str:
    return f", give or take {key.tolerance:g}" if key.tolerance else ""


def mark_breslow(key: Key, shapes: Sequence[BaseGeometry]) -> Mark:
    """Both are rounded as a report would have them."""
    if not key.mpp:
        return NO_SCALE
    wanted = recorded_thickness(Decimal(str(key.value)))
    expected = f"{wanted} mm{_give_or_take(key)}"
    if not shapes:
        return Mark(0, expected=expected)
    mm = measure_thickness(shapes[0], {}, key.mpp).mm
    own, right = t_category(mm, False), t_category(wanted, False)
    remark = f"Without an ulcer this would be {own}, and the reference {right}." if own != right else ""
    return Mark(_by_distance(mm - wanted, key.tolerance), f"{mm} mm", expected, remark)


def mark_mitoses(key: Key, shapes: Sequence[BaseGeometry] | None) -> Mark:
    """The count is that of the densest square millimetre of the points. None is no answer, and not zero."""
    expected = f"{key.value:g}{_give_or_take(key)}"
    if shapes is None:
        return Mark(0, expected=expected)
    points, figures = shapely.get_coordinates(shapes), shapely.points(shapely.get_coordinates(key.shapes))
    count = count_mitoses({"trainee": points}, key.mpp).count if key.mpp else len(points)
    remarks = [f"{len(points) - count} more lay outside the hot spot, or twice."] * (count < len(points))
    if key.mpp and key.shapes:
        found = shapely.dwithin(figures, shapely.MultiPoint(points), SAME_FIGURE_UM / key.mpp[0])
        remarks.append(f"{found.sum()} of the reference's {found.size} figures were marked.")
    credit = _by_distance(count - Decimal(str(key.value)), key.tolerance)
    return Mark(credit, str(count), expected, " ".join(remarks))


def mark_choice(key: Key, chosen: Iterable[int]) -> Mark:
    """A wrong tick cancels a right one, so that ticking everything does not pay."""
    ticked, right = set(chosen), set(key.correct)

    def words(places: set[int]) -> str:
        return "; ".join(key.choices[at] for at in sorted(places))

    credit = max(0, len(ticked & right) - len(ticked - right)) / (len(right) or 1)
    return Mark(credit, words(ticked) or "Not answered", words(right))


def total(earned: Iterable[tuple[float | None, int]]) -> float:
    """From each question's credit and points."""
    counted = [(credit, points) for credit, points in earned if credit is not None]
    return sum(credit * points for credit, points in counted) / (sum(points for _, points in counted) or 1)
