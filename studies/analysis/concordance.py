"""How readers agree with the reference, with each other and with themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from annotations.statistics.confusion import confusion_matrix
from annotations.statistics.kappa import fleiss_kappa
from studies.analysis.variables import Record
from studies.statistics import clustered
from studies.statistics.clustered import Estimate, Pair
from studies.statistics.glmm import ENOUGH_LEVELS

# A drawn matrix with more rows than this cannot be read.
MAX_SHOWN = 20
REST = "(all others)"


def grouped(records: Iterable[Record], column: str) -> dict[Any, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record[column]].append(record)
    return groups


def against_reference(records: Iterable[Record]) -> list[Pair]:
    return [
        Pair(each["reader"], each["case"], each["reference_category"], each["category"])
        for each in records
        if each["correct"] is not None
    ]


def between_rounds(records: Iterable[Record]) -> list[Pair]:
    """A reader's unaided answers to one case in rounds 1 and 2."""
    answers = {
        (each["reader"], each["case"], each["round"]): each["category"]
        for each in records
        if each["arm"] == "unaided" and each["category"]
    }
    return [
        Pair(reader, case, first, answers[reader, case, 2])
        for (reader, case, number), first in answers.items()
        if number == 1 and (reader, case, 2) in answers
    ]


def _plain(estimate: Estimate | None) -> dict[str, Any] | None:
    return estimate._asdict() if estimate else None


def _direction(pair: Pair, order: Sequence[str]) -> str:
    """A difference with a class outside the order has none."""
    if pair.first == pair.second:
        return "same"
    if pair.first in order and pair.second in order:
        return "over" if order.index(pair.second) > order.index(pair.first) else "under"
    return "unordered"


def _tally(pairs: Sequence[Pair], order: Sequence[str]) -> dict[str, int]:
    counts = Counter(_direction(pair, order) for pair in pairs)
    return {name: counts[name] for name in ("under", "same", "over", "unordered")}


def compare(label: str, pairs: Sequence[Pair], order: Sequence[str]) -> dict[str, Any]:
    ordered = [pair for pair in pairs if pair.first in order and pair.second in order]
    directions = [_direction(pair, order) for pair in pairs]
    return {
        "label": label,
        "readings": len(pairs),
        "agreement": _plain(clustered.agreement(pairs)),
        **_tally(pairs, order),
        **{
            f"{way}_share": _plain(clustered.share_of(pairs, [each == way for each in directions]))
            for way in ("under", "over")
            if order
        },
        "kappa": _plain(clustered.kappa(pairs)),
        "ordered_readings": len(ordered),
        "linear_kappa": _plain(clustered.kappa(ordered, order, "linear")),
        "quadratic_kappa": _plain(clustered.kappa(ordered, order, "quadratic")),
        "confusion": _confusion(pairs, order),
    }


def _shown_classes(names: Iterable[str], order: Sequence[str]) -> list[str]:
    rest = [name for name, _ in Counter(names).most_common() if name not in order]
    room = MAX_SHOWN - len(order)
    return [*order, *sorted(rest)] if len(rest) <= room else [*order, *sorted(rest[: room - 1]), REST]


def _confusion(pairs: Sequence[Pair], order: Sequence[str]) -> dict[str, Any]:
    sides = [pair.first for pair in pairs], [pair.second for pair in pairs]
    classes = _shown_classes(sides[0] + sides[1], order)
    first, second = ([name if name in classes else REST for name in side] for side in sides)
    return {"classes": classes, "counts": confusion_matrix(first, second, classes).tolist()}


def by_class(pairs: Sequence[Pair], order: Sequence[str]) -> list[dict[str, Any]]:
    classes, groups = _shown_classes((pair.first for pair in pairs), order), defaultdict(list)
    for pair in pairs:
        groups[pair.first if pair.first in classes else REST].append(pair)
    return [
        {"label": name, "readings": len(groups[name]), **_tally(groups[name], order)}
        for name in classes
        if name in groups
    ]


def by_reader(records: Iterable[Record], order: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            **{name: own[0][name] for name in ("reader", "set", "level", "years_experience")},
            "readings": len(pairs),
            **_tally(pairs, order),
            "kappa": _plain(clustered.kappa(pairs)),
        }
        for own in grouped(records, "reader").values()
        if (pairs := against_reference(own))
    ]


def within_sets(records: Iterable[Record]) -> list[dict[str, Any]]:
    """Fleiss' kappa for each set, since readers of different sets share no case."""
    rows = []
    for number, own in sorted(grouped((each for each in records if each["category"]), "set").items()):
        cases = [Counter(each["category"] for each in case) for case in grouped(own, "case").values()]
        cases = [votes for votes in cases if votes.total() > 1]
        classes = sorted({each["category"] for each in own})
        found = None
        if len(cases) >= ENOUGH_LEVELS and len(classes) <= clustered.MAX_CLASSES:
            found = fleiss_kappa([[votes[name] for name in classes] for votes in cases])
        kappa = found and {"value": found.kappa, "low": found.low, "high": found.high}
        rows.append(
            {"set": number, "readers": len(grouped(own, "reader")), "cases": len(cases), "kappa": kappa}
        )
    return rows
