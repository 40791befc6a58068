"""Which stored case, or patient, each group continues when members change groups.

What was set on a case follows its slides, not its name: the case "2" that was named after 2.svs has
nothing to do with a case "2" in the sheet that holds other slides.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from slides.sheets.holdings import Key


@dataclass
class Regrouping:
    # For each group's name, the stored row that it continues, or a new key.
    keys: dict[str, Key]
    # For each group's name, the rows whose values it takes: its own, and those that end in it.
    givers: dict[str, list[Key]]
    # Each row that goes, and the row that takes over what points to it.
    heirs: dict[Key, Key]


def regroup(
    names: dict[Key, str], moves: Iterable[tuple[Key | None, str]], new_key: Callable[[], Key]
) -> Regrouping:
    """`moves` has every member's stored row and the name of its group to come, changed or not."""
    targets: defaultdict[Key, dict[str, int]] = defaultdict(dict)
    givers: dict[str, list[Key]] = {}
    for old, name in moves:
        targets[old][name] = targets[old].get(name, 0) + 1
        givers.setdefault(name, [])
    keys = {name: key for key, name in names.items() if key not in targets or name in targets[key]}
    givers.update((name, [key]) for name, key in keys.items())
    heirs = {}
    for old, name in names.items():
        if keys.get(name) != old:
            for target in targets[old]:
                givers[target].append(old)
            heir = keys.setdefault(max(targets[old], key=targets[old].__getitem__), old)
            if heir != old:
                heirs[old] = heir
    keys.update((name, new_key()) for name in givers if name not in keys)
    return Regrouping(keys, givers, heirs)
