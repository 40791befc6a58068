"""Which case comes next. Classes and findings are remembered with FSRS, and the case is drawn by lot.

Nothing is stored: the trainee's results are replayed, so an exam counts from the moment of its release.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime, timedelta
from random import Random
from statistics import fmean
from typing import NamedTuple

from fsrs import Card, Rating, Scheduler

# No class is more than this many times as likely as another, or the draw itself would be a hint.
MAX_ODDS = 4
# A case that was seen more recently than this is remembered as a picture.
REPEAT_AFTER = timedelta(days=1)
# What is left of a class's confusion after each later case of it.
FADING = 0.8
_SOON = [timedelta(minutes=5)]
_SCHEDULER = Scheduler(learning_steps=_SOON, relearning_steps=_SOON, enable_fuzzing=False)


class Result(NamedTuple):
    at: datetime
    # The classes of the reference and of the answer, which is empty if none was given.
    reference: str
    answer: str
    right: bool
    # From 1, guessing, to 4, certain.
    confidence: int | None = None
    # With hints or notes, or on a case that had been seen before.
    aided: bool = False
    findings_seen: frozenset[Hashable] = frozenset()
    findings_missed: frozenset[Hashable] = frozenset()


class Candidate(NamedTuple):
    key: Hashable
    reference: str
    findings: frozenset[Hashable] = frozenset()
    seen_at: datetime | None = None


def _rating(result: Result) -> Rating:
    if not result.right:
        return Rating.Hard if result.answer == result.reference else Rating.Again
    if result.aided or result.confidence in (1, 2):
        return Rating.Hard
    return Rating.Easy if result.confidence == 4 else Rating.Good


def needs(results: Iterable[Result], now: datetime) -> defaultdict[Hashable, float]:
    """For each class and finding, from 0 (just recalled) to 1 (due, or never met). Results are in order."""
    cards: dict[Hashable, Card] = {}
    for result in results:
        ratings: dict[Hashable, Rating] = {result.reference: _rating(result)}
        ratings |= dict.fromkeys(result.findings_seen, Rating.Hard if result.aided else Rating.Good)
        ratings |= dict.fromkeys(result.findings_missed, Rating.Again)
        for topic, rating in ratings.items():
            # Without an id, a new card sleeps for a millisecond to make one.
            cards[topic], _ = _SCHEDULER.review_card(cards.get(topic) or Card(card_id=0), rating, result.at)
    found = defaultdict[Hashable, float](lambda: 1.0)
    for topic, card in cards.items():
        assert card.last_review
        found[topic] = min(1, max(0, (now - card.last_review) / (card.due - card.last_review)))
    return found


def confusions(results: Iterable[Result]) -> defaultdict[str, float]:
    """From 0 to 1. A mix-up raises both of its classes alike, so it does not tell which one is coming."""
    found = defaultdict[str, float](float)
    for result in results:
        if result.right or result.answer in ("", result.reference):
            found[result.reference] *= FADING
            continue
        for name in (result.reference, result.answer):
            found[name] = (1 + found[name]) / 2
    return found


def _eligible(cases: Sequence[Candidate], need: dict[Hashable, float], now: datetime) -> list[Candidate]:
    """Unseen cases. Old ones come back when there are no others, or for a due class that has run out."""
    unseen = [case for case in cases if case.seen_at is None]
    if not unseen:
        oldest = sorted(cases, key=lambda case: case.seen_at or now)
        # The latest third is left out, but two always stay, or the choice would be no secret.
        return oldest[: max(2, len(oldest) * 2 // 3)]
    stocked = {case.reference for case in unseen}
    rested = [case for case in cases if case.seen_at and now - case.seen_at >= REPEAT_AFTER]
    return unseen + [case for case in rested if case.reference not in stocked and need[case.reference] == 1]


def chances(cases: Sequence[Candidate], results: Sequence[Result], now: datetime) -> dict[Hashable, float]:
    """Each case's weight in the draw. A class's share does not grow with its number of cases."""
    need, confused = needs(results, now), confusions(results)
    eligible = _eligible(cases, need, now)
    sizes = Counter(case.reference for case in eligible)
    weights = {}
    for case in eligible:
        for_class = need[case.reference]
        for_findings = fmean([need[finding] for finding in case.findings] or [for_class])
        urgency = fmean([for_class, for_findings, confused[case.reference]])
        weights[case.key] = (1 + (MAX_ODDS - 1) * urgency) / sizes[case.reference]
    return weights


def draw(cases: Sequence[Candidate], results: Sequence[Result], now: datetime, chance: Random) -> Hashable:
    weights = chances(cases, results, now)
    return chance.choices(list(weights), list(weights.values()))[0]
