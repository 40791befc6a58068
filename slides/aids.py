"""Models as aids to a reader, for apps that may not import `inference`. It registers itself in `ready()`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from django.db.models import Subquery

from slides.models import Slide
from workspace.models import User


@dataclass(frozen=True)
class Aid:
    """One version of a model. Its id is all that needs storing."""

    id: UUID
    kind: str
    title: str
    current: bool
    synthetic: bool
    # Trained at another installation, so nothing here can tell which patients it learned from.
    imported: bool


@dataclass(frozen=True)
class CaseCall:
    """What a diagnosis model makes of a case."""

    code: str  # One of the four classes: MMD, MIS, T1a or T1b.
    name: str
    probability: float
    uncertain: bool
    # Slides that it could read and has not, any of which may be more severe.
    unread: int
    differs: bool  # Whether the reference has another of the four classes.
    synthetic: bool  # Of the model.


class Aids(Protocol):
    def versions(self, project: UUID) -> list[Aid]:
        """By kind, newest first."""

    def learned_from(self, version: UUID, patients: Iterable[UUID]) -> set[UUID]:
        """Those of the patients that trained or validated the version, or any version that it builds on."""

    def obstacle(self, version: UUID, slide: Slide) -> str | None:
        """Why the version cannot predict the slide, in words that follow "it", such as "has no scale"."""

    def unpredicted(self, version: UUID, slides: Iterable[Slide]) -> list[Slide]:
        """Those that have no prediction from the version, including those that it cannot predict."""

    def predict(self, version: UUID, slides: Iterable[Slide], user: User | None) -> None:
        """Have the slides predicted in the background, apart from those that are done or cannot be."""

    def overlays(self, version: UUID, slide: Slide) -> list[dict[str, Any]]:
        """As the viewer's API describes them. Their tiles need `Action.VIEW_PREDICTION` on the slide."""

    def diagnoser(self, project: UUID) -> Aid | None:
        """The current version of the diagnosis model."""

    def calls(self, version: UUID, slides: Iterable[Slide]) -> dict[UUID, CaseCall]:
        """By case, a diagnosis model's call on the most severe of these slides that it has predicted."""

    def case_order(self, version: UUID, *, by_disagreement: bool) -> Subquery:
        """For a query of cases: the predicted severity, or how far that is from the reference, or null."""


_registered: list[Aids] = []
# Each takes a version's id, and gives the reason to keep it if it has one.
objections_to_deleting: list[Callable[[UUID], str | None]] = []


def register_aids(source: Aids) -> None:
    _registered[:] = [source]


def aids() -> Aids:
    return _registered[0]
