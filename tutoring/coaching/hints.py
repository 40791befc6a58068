"""Which hint fits where a trainee has looked, and what it says."""

import cmath
import math
from collections.abc import Sequence
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from studies.viewing import Event
from tutoring.coaching.looking import Glass, Reach, Region, key_look, seconds_viewed

STUCK_SECONDS = 45
TIMES = "\N{MULTIPLICATION SIGN}"


class Level(IntEnum):
    NUDGE = 1
    DIRECTION = 2
    OVERLAY = 3
    REGION = 4


class Need(StrEnum):
    SLIDE = auto()
    SLICE = auto()
    REGION = auto()
    POWER = auto()
    TIME = auto()
    FINDING = auto()
    CLASS = auto()


# Hints rise while the trainee stays at one step, and begin again with a nudge at the next.
_STEPS = [{Need.SLIDE, Need.SLICE, Need.REGION}, {Need.POWER, Need.TIME}, {Need.FINDING}, {Need.CLASS}]
_NUDGES = {
    Need.SLIDE: "This case has a slide that you have not opened yet.",
    Need.SLICE: "There is a slice of tissue that you have not looked at yet. Levels can differ.",
    Need.REGION: "You have not reached the key region yet. Scan all the tissue before you go closer.",
    Need.POWER: "You have passed over the key region, but at too low a power to judge it.",
    Need.TIME: "You have had the key region in view, but only for a moment.",
    Need.FINDING: "There is more to find in what you have looked at. Go through the findings one by one.",
    Need.CLASS: "Now weigh what you have found. Which diagnoses could give this picture?",
}
_WEIGHING = "Take your two likeliest diagnoses, name the one feature that separates them, and check it."
_OVERLAY = "The model's tissue overlay is on. It is a prediction: use it to see where the layers change."
_WAYS = ["to the right", "down and to the right", "further down", "down and to the left"]
_WAYS += ["to the left", "up and to the left", "further up", "up and to the right"]


class Given(NamedTuple):
    need: Need
    level: Level
    # The counted viewing time when it was given.
    seconds: float


class Situation(NamedTuple):
    case: Sequence[Glass]
    # The slide on the screen, and the window on it if one has been reported.
    slide: int
    window: Event | None
    # For each key finding that is not ticked, the heading that it stands under.
    unnamed: Sequence[str] = ()
    has_overlay: bool = False
    earlier: Sequence[Given] = ()
    # The diagnosis is made on the overview, so nothing has to be reached.
    low_power: bool = False


class Hint(NamedTuple):
    given: Given
    text: str
    # At the last level: the place of a slide in the case, and the region on it.
    shown: tuple[int, Region] | None = None


class _Aim(NamedTuple):
    need: Need
    slide: int = 0
    place: BaseGeometry | None = None
    region: Region | None = None


def next_hint(now: Situation, asked: bool = True) -> Hint | None:
    """Unasked, only a trainee who has searched in vain for a while gets one, and it uncovers nothing."""
    seconds = seconds_viewed(now.case)
    if not asked and seconds - max((each.seconds for each in now.earlier), default=0) < STUCK_SECONDS:
        return None
    aim = _aim(now)
    step = next(needs for needs in _STEPS if aim.need in needs)
    reached = max((each.level for each in now.earlier if each.need in step), default=0)
    levels = [Level.NUDGE, Level.DIRECTION]
    levels += [Level.OVERLAY] * now.has_overlay + [Level.REGION] * bool(aim.region)
    level = next((each for each in levels if each > reached), levels[-1])
    if not asked and (reached >= Level.DIRECTION or aim.need in (Need.FINDING, Need.CLASS)):
        return None
    given = Given(aim.need, level, seconds)
    if level == Level.REGION and aim.region:
        where = f" on slide {aim.slide + 1}" if len(now.case) > 1 else ""
        text = f"The key region is outlined in yellow{where}. {aim.region.note}".strip()
        return Hint(given, text, (aim.slide, aim.region))
    if level == Level.DIRECTION:
        return Hint(given, _direction(now, aim))
    return Hint(given, _OVERLAY if level == Level.OVERLAY else _NUDGES[aim.need])


def _aim(now: Situation) -> _Aim:
    thinking = Need.FINDING if now.unnamed else Need.CLASS
    look = key_look(now.case, now.slide, *(now.window[1:3] if now.window else ()))
    if look is None:
        return (not now.low_power and _unopened(now)) or _Aim(thinking)
    glass, place = now.case[look.slide], look.region.geometry
    if now.low_power and len(glass.views):
        return _Aim(thinking, look.slide, place, look.region)
    need = [Need.REGION, Need.POWER, Need.TIME, thinking][look.reach]
    if look.reach == Reach.NEVER:
        piece = min(glass.slices, key=place.centroid.distance) if len(glass.slices) > 1 else None
        if look.slide != now.slide and not len(glass.views):
            need = Need.SLIDE
        # Before any slice has been opened, that one has not is no news.
        elif piece and len(glass.close_views) and not glass.has_opened(piece):
            need = Need.SLICE
    return _Aim(need, look.slide, place, look.region)


def _unopened(now: Situation) -> _Aim | None:
    """With no region to reach, all that is known is what has been left out."""
    for at, glass in enumerate(now.case):
        if at != now.slide and not len(glass.views):
            return _Aim(Need.SLIDE, at)
    for at, glass in enumerate(now.case):
        # Someone who stays at the overview has every slice in sight.
        for piece in glass.slices if len(glass.slices) > 1 and len(glass.close_views) else ():
            if not glass.has_opened(piece):
                return _Aim(Need.SLICE, at, piece)
    return None


def _direction(now: Situation, aim: _Aim) -> str:
    if aim.need == Need.CLASS:
        return _WEIGHING
    if aim.need == Need.FINDING:
        heading = now.unnamed[0]
        return (
            f"A key finding is not ticked yet. {f'It stands under “{heading}”.' if heading else ''}".strip()
        )
    if aim.slide != now.slide or aim.place is None or now.window is None:
        return f"Look at slide {aim.slide + 1}."
    mpp = now.case[now.slide].mpp
    text = f"Look {way_to(aim.place, now.window, mpp)}."
    if aim.region and mpp and aim.need == Need.POWER:
        return f"{text} That region needs {aim.region.zoom:g}{TIMES}."
    return f"{text} Stay there for a few seconds." if aim.need == Need.TIME else text


def way_to(place: BaseGeometry, window: Event, mpp: float | None) -> str:
    """As it lies on the screen, however the slide is turned or flipped."""
    target = shapely.centroid(place) if place.contains(place.centroid) else place.representative_point()
    step = complex(target.x - window.x, target.y - window.y) * cmath.rect(1, math.radians(window.rotation))
    step = -step.conjugate() if window.flipped else step
    if abs(step) < min(window.width, window.height) / 8:
        return "in the middle of this view"
    way = _WAYS[round(cmath.phase(step) / (math.pi / 4)) % 8]
    if abs(step.real) < window.width / 2 and abs(step.imag) < window.height / 2:
        return f"{way}, within this view"
    return f"{way}, about {float(f'{abs(step) * mpp / 1000:.1g}'):g} mm away" if mpp else way
