"""Which label a place has where marks overlap. Training, agreement and masks all go by this."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

Ancestors = Mapping[str, AbstractSet[str]]
"""For each label, those that it also counts as: a dermal nest is dermis."""


@dataclass(frozen=True)
class Mark:
    label: str
    geometry: BaseGeometry  # In slide pixels.


def ancestors_of(parents: Mapping[Any, Any]) -> Ancestors:
    """From each label's parent, or None. Keys, such as ids, become text."""

    def line(label: Any) -> set[str]:
        return {str(label), *line(parents[label])} if label else set()

    return {str(label): line(parent) for label, parent in parents.items()}


def counts_as(label: str | None, other: str, ancestors: Ancestors) -> bool:
    return label is not None and (label == other or other in ancestors.get(label, ()))


def paints_over(later: str, earlier: str | None, ancestors: Ancestors) -> bool:
    """A later mark wins, except that a layer never covers its own nests."""
    return earlier is None or later not in ancestors.get(earlier, ())


def settle_overlaps(marks: Sequence[Mark], ancestors: Ancestors) -> list[Mark]:
    """What shows of each area when they are painted in this order."""
    geometries = [mark.geometry for mark in marks]
    tree = shapely.STRtree(geometries)
    for later, mark in enumerate(marks):
        for earlier in tree.query(mark.geometry, "intersects"):
            if earlier >= later:
                continue
            if paints_over(mark.label, marks[earlier].label, ancestors):
                geometries[earlier] = geometries[earlier].difference(mark.geometry)
            else:
                geometries[later] = geometries[later].difference(geometries[earlier])
    # Differences leave slivers of rounding error, which must not count as a marked label.
    return [Mark(mark.label, left) for mark, left in zip(marks, geometries, strict=True) if left.area >= 1]
