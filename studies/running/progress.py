"""How far readers have come."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from studies.models import Participant, Reading, Study


class Round(NamedTuple):
    number: int
    done: int
    total: int
    last: datetime | None


@dataclass
class Standing:
    participant: Participant
    rounds: list[Round]

    @property
    def current(self) -> Round | None:
        return next((each for each in self.rounds if each.done < each.total), None)

    @property
    def last_read(self) -> datetime | None:
        return max((each.last for each in self.rounds if each.last), default=None)

    @property
    def resumes_at(self) -> datetime | None:
        """When the washout ends. It runs from the reader's own last reading of round 1."""
        if not self.current or self.current.number == 1 or not (finished := self.rounds[0].last):
            return None
        end = finished + timedelta(days=self.participant.study.washout_days)
        return end if end > timezone.now() else None

    @property
    def state(self) -> str:
        if self.participant.withdrawn_at:
            return "withdrawn"
        if not self.current:
            return "finished"
        if self.participant.study.closed_at:
            return "closed"
        return "washout" if self.resumes_at else "reading"


def standings(participants: QuerySet[Participant]) -> list[Standing]:
    rounds: defaultdict[UUID, list[Round]] = defaultdict(list)
    counted = (
        Reading.objects.filter(participant__in=participants)
        .values_list("participant", "round")
        .annotate(done=Count("submitted_at"), total=Count("pk"), last=Max("submitted_at"))
        .order_by("round")
    )
    for participant, *counts in counted:
        rounds[participant].append(Round(*counts))
    return [Standing(each, rounds[each.pk]) for each in participants.prefetch_related("study", "user")]


def standing_of(participant: Participant) -> Standing:
    return standings(Participant.objects.filter(pk=participant.pk))[0]


def balance(study: Study, places: Iterable[tuple[str, int]]) -> dict[str, Any]:
    """A table of cases by category and set, from each case's pair of them."""
    counts = Counter(places)
    sets = sorted({number for _, number in counts})
    rank = {category: place for place, category in enumerate(study.order)}
    categories = sorted({category for category, _ in counts}, key=lambda name: (rank.get(name, -1), name))
    return {
        "sets": sets,
        "rows": [(category, [counts[category, n] for n in sets]) for category in categories],
        "totals": [sum(counts[category, n] for category in categories) for n in sets],
    }
