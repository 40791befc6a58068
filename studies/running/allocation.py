"""Who reads what, and in which order. All of it follows from the study's seed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from random import Random
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def shuffled(items: Iterable[Key], *seed: object) -> list[Key]:
    order = list(items)
    Random(":".join(map(str, seed))).shuffle(order)
    return order


def deal(categories: Mapping[Key, str], hands: int, *seed: object) -> dict[Key, int]:
    """Each key's hand, from 1. Hands differ by at most one, in size and in every category."""
    by_category = sorted(shuffled(categories, *seed), key=categories.__getitem__)
    return {key: place % hands + 1 for place, key in enumerate(by_category)}


def draw(categories: Mapping[Key, str], each: int, *seed: object) -> list[Key]:
    """Up to `each` keys of every category, at random."""
    taken = Counter[str]()
    drawn = []
    for key in shuffled(categories, *seed):
        taken[categories[key]] += 1
        if taken[categories[key]] <= each:
            drawn.append(key)
    return drawn
