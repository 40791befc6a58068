"""How far the work on a case has come. Higher apps add their own statuses in `AppConfig.ready()`."""

from dataclasses import dataclass

from django.db.models import Q
from django.db.models.expressions import Combinable


@dataclass(frozen=True)
class Status:
    key: str
    title: str
    # Statuses are listed by rank, which follows the order of the work.
    rank: int
    # A condition on a case. `Exists` subqueries name the case as `OuterRef("pk")`.
    holds: Q | Combinable
    # Work that is done, as against work that is left.
    done: bool = True
    # Whether it tells of others' findings, and so is kept from an expert who is blinded to the case.
    telling: bool = True


_statuses: dict[str, Status] = {}


def register_status(status: Status) -> None:
    _statuses[status.key] = status


def statuses() -> dict[str, Status]:
    return dict(sorted(_statuses.items(), key=lambda item: item[1].rank))


register_status(Status("undiagnosed", "No diagnosis yet", 20, Q(diagnosis__isnull=True), done=False))
register_status(Status("diagnosed", "Diagnosed", 21, Q(diagnosis__isnull=False)))
