"""The likely kind of an error, from where the trainee looked and what they named."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from tutoring.coaching.hints import TIMES
from tutoring.coaching.looking import Glass, Look, Reach, key_look, seconds_viewed


class Mistake(StrEnum):
    SEARCH = auto()
    RECOGNITION = auto()
    INTERPRETATION = auto()
    UNKNOWN = auto()


TITLES = {
    Mistake.SEARCH: "Likely a search error",
    Mistake.RECOGNITION: "Likely a recognition error",
    Mistake.INTERPRETATION: "Likely an interpretation error",
    Mistake.UNKNOWN: "Cannot tell what kind of error",
}
ADVICE = {
    Mistake.SEARCH: "Next time, scan every slice at low power, then go closer wherever the pattern changes.",
    Mistake.RECOGNITION: "Go back to the slide and look for what you missed, until you can point to it.",
    Mistake.INTERPRETATION: "Go over what separates the two diagnoses.",
}


class Evidence(NamedTuple):
    case: Sequence[Glass]
    # How many of the teacher's key findings the trainee ticked, and left out.
    named: int = 0
    missed: int = 0
    # The reference was in their differential.
    considered: bool = False
    # The diagnosis can be made at low power, so no region has to be reached.
    low_power: bool = False


def _account(look: Look, scaled: bool) -> str:
    power = f"at {look.region.zoom:g}{TIMES} or more" if scaled else "closely"
    return {
        Reach.NEVER: "You never looked at the key region more closely than in the overview.",
        Reach.LOW_POWER: f"You passed over the key region, but never saw it {power}.",
        Reach.BRIEFLY: f"You saw the key region {power} for only {look.seconds:.1f} s.",
        Reach.STUDIED: f"You studied the key region {power} for {look.seconds:.0f} s.",
    }[look.reach]


def judge(right: bool, evidence: Evidence) -> tuple[Mistake | None, str]:
    """The kind of error, and the reasons. A right answer has no kind, but may have been lucky."""
    viewed = seconds_viewed(evidence.case) > 0
    look = key_look(evidence.case) if viewed and not evidence.low_power else None
    scaled = bool(look and evidence.case[look.slide].mpp)
    account = _account(look, scaled) if look else ""
    if right:
        lucky = look and look.reach <= Reach.LOW_POWER
        return None, f"{account} Look at it now, to confirm your answer." if lucky else account
    if not viewed:
        return Mistake.UNKNOWN, "No viewing was recorded."
    kind, reason = _kind(evidence, look, scaled)
    return kind, f"{account} {reason}".strip()


def _kind(evidence: Evidence, look: Look | None, scaled: bool) -> tuple[Mistake, str]:
    saw_it = evidence.named > 0 and not evidence.missed
    if look and look.reach <= Reach.LOW_POWER:
        if saw_it:
            return Mistake.UNKNOWN, "Yet you named the key findings, so you may have seen them elsewhere."
        return Mistake.SEARCH, ""
    if saw_it:
        return Mistake.INTERPRETATION, "You named the key findings, and chose another diagnosis."
    if not evidence.low_power:
        if look is None:
            return Mistake.UNKNOWN, "This case has no key region to compare your viewing with."
        if look.reach == Reach.BRIEFLY:
            return Mistake.UNKNOWN, "That may or may not have been long enough to see what it holds."
        if not scaled:
            return Mistake.UNKNOWN, "The slide has no scale, so the power that you used is not known."
    if evidence.missed:
        which = "all the key findings" if evidence.named else "a key finding"
        return Mistake.RECOGNITION, f"You did not name {which}."
    if evidence.considered:
        return Mistake.INTERPRETATION, "You had the reference in your differential, and chose another."
    return Mistake.UNKNOWN, "This case lists no key findings, so you may have missed one or misjudged it."
