"""The places where experts differ, and the marks that remain once an adjudicator has ruled on them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import shapely
from shapely.geometry.base import BaseGeometry

from annotations.agreement import Position, Sheet, Votes, cut, overlay, pair_points, polygons_of


@dataclass(frozen=True)
class Dispute:
    """A place with labels that exclude each other, or that only one of those who use its label marked."""

    geometry: BaseGeometry
    # Those of its largest part.
    votes: Votes
    # The labels that a ruling can give it.
    options: tuple[str, ...]

    @property
    def is_conflict(self) -> bool:
        return len(self.options) > 1

    @property
    def default(self) -> str | None:
        """Without a ruling, a conflict has no label. Unmarked means unknown, so a lone mark stands."""
        return None if self.is_conflict else self.options[0]

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.geometry.wkb + repr(self.votes).encode()).hexdigest()[:16]


@dataclass
class _Spot:
    """The points of several sheets that mean the same cell."""

    position: Position
    members: dict[int, tuple[str, Position]] = field(default_factory=dict)


class Comparison:
    def __init__(self, sheets: Sequence[Sheet], reach: Position, rim: float = 0) -> None:
        """No two hands draw one outline alike. A strip narrower than `rim` is no dispute of its own."""
        self.sheets, self.reach, self.rim = sheets, reach, rim
        self.faces = overlay(sheets)
        self._painted = [{votes[number] for votes in self.faces} for number in range(len(sheets))]

    @cached_property
    def disputes(self) -> list[Dispute]:
        """Conflicts come first, and the largest first."""
        found = [*self._disputed_areas(), *filter(None, map(self._disputed_spot, self._spots))]
        return sorted(found, key=lambda dispute: (not dispute.is_conflict, -dispute.geometry.area))

    def settle(self, rulings: Mapping[str, str | None]) -> list[list[BaseGeometry]]:
        """What is left of each mark of each sheet: the same object if that is all of it."""
        areas = [dispute for dispute in self.disputes if dispute.geometry.area]
        outcomes = [rulings.get(dispute.key, dispute.default) for dispute in areas]
        tree = shapely.STRtree([dispute.geometry for dispute in areas])
        kept_points = set(self._kept_points(rulings))

        def remainder(number: int, sheet: Sheet, index: int) -> BaseGeometry:
            label, geometry = sheet.marks[index].label, sheet.marks[index].geometry
            if index in sheet.uncovered:
                near = ((areas[i], outcomes[i]) for i in tree.query(geometry, "intersects"))
                lost = [each.geometry for each, won in near if not (won and sheet.counts_as(won, label))]
                return cut(sheet.uncovered[index], lost)
            if geometry.length:
                return geometry
            points = shapely.get_coordinates(geometry).tolist()
            kept = [(x, y) for x, y in points if (number, label, (x, y)) in kept_points]
            return geometry if len(kept) == len(points) else shapely.MultiPoint(kept)

        return [
            [remainder(number, sheet, index) for index in range(len(sheet.marks))]
            for number, sheet in enumerate(self.sheets)
        ]

    def _options(self, votes: Votes, points: bool) -> tuple[str, ...]:
        """Empty if the votes are no dispute."""
        given, counts_as = [vote for vote in votes if vote], self.sheets[0].counts_as
        options = {a for a in given if not any(a != b and counts_as(b, a) for b in given)}
        used = [set(sheet.points) for sheet in self.sheets] if points else self._painted
        users = sum(given[0] in labels for labels in used)
        return tuple(sorted(options)) if len(options) > 1 or len(given) == 1 < users else ()

    def _disputed_areas(self) -> Iterator[Dispute]:
        parts = [
            Dispute(part, votes, options)
            for votes, face in self.faces.items()
            for options in [self._options(votes, points=False)]
            for part in polygons_of(face)
        ]
        tree = shapely.STRtree([part.geometry for part in parts])
        is_thin = shapely.is_empty(shapely.buffer(tree.geometries, -self.rim / 2, quad_segs=1))
        beside = defaultdict(list)
        for thin in map(int, is_thin.nonzero()[0]):
            for other in tree.query(parts[thin].geometry, "intersects"):
                if other != thin:
                    beside[int(other)].append(thin)
        # A rim goes with its conflict, or the label that lost would still train along the edge.
        hosted = {index: part.options for index, part in enumerate(parts) if part.is_conflict}
        spreading = list(hosted)
        for index in spreading:
            for rim in beside[index]:
                if rim not in hosted and {*hosted[index]} & {*parts[rim].votes}:
                    hosted[rim] = hosted[index]
                    spreading.append(rim)
        rims = {rim for each in beside.values() for rim in each}
        conflicts: defaultdict[tuple[str, ...], list[Dispute]] = defaultdict(list)
        for index, part in enumerate(parts):
            if index in hosted:
                conflicts[hosted[index]].append(part)
            elif part.options and index not in rims:
                yield part
        for options, members in conflicts.items():
            yield from _joined(members, options)

    @cached_property
    def _spots(self) -> list[_Spot]:
        """Points of one label are paired first, and those left over with any point in reach."""
        spots: list[_Spot] = []
        for number, sheet in enumerate(self.sheets):
            left = []
            for label, positions in sheet.points.items():
                alike = [spot for spot in spots if any(each == label for each, _ in spot.members.values())]
                left += self._join(number, [(label, position) for position in positions], alike)
            spots += [_Spot(point[1], {number: point}) for point in self._join(number, left, spots)]
        return spots

    def _join(
        self, number: int, points: list[tuple[str, Position]], spots: list[_Spot]
    ) -> list[tuple[str, Position]]:
        """Returns the points that found no spot."""
        free = [spot for spot in spots if number not in spot.members]
        pairs = pair_points([at for _, at in points], [spot.position for spot in free], self.reach)
        for index, partner in pairs.items():
            free[partner].members[number] = points[index]
        return [point for index, point in enumerate(points) if index not in pairs]

    def _disputed_spot(self, spot: _Spot) -> Dispute | None:
        votes = tuple(spot.members.get(number, (None,))[0] for number in range(len(self.sheets)))
        options = self._options(votes, points=True)
        return Dispute(shapely.Point(spot.position), votes, options) if options else None

    def _kept_points(self, rulings: Mapping[str, str | None]) -> Iterator[tuple[int, str, Position]]:
        """One point for each spot, so that a cell which everyone marked counts once."""
        for spot in self._spots:
            members = [(number, *point) for number, point in spot.members.items()]
            if dispute := self._disputed_spot(spot):
                members = [each for each in members if each[1] == rulings.get(dispute.key, dispute.default)]
            if members:
                yield max(members, key=lambda each: len(self.sheets[0].ancestors.get(each[1], ())))


def _joined(members: list[Dispute], options: tuple[str, ...]) -> Iterator[Dispute]:
    """Parts that lie side by side and offer the same choice are one dispute."""
    cores = [each for each in members if each.is_conflict]
    tree = shapely.STRtree([core.geometry.representative_point() for core in cores])
    for whole in polygons_of(shapely.coverage_union_all([each.geometry for each in members])):
        # A rim that touches its conflict only at a corner holds no core.
        within = [cores[index] for index in tree.query(whole, "intersects")]
        within = within or [cores[tree.nearest(whole)]]
        yield Dispute(whole, max(within, key=lambda core: core.geometry.area).votes, options)
