"""What the progress page shows. It says nothing of what is due, which would hint at the next case."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet

from annotations.statistics.normal import Z_95
from tutoring.adapting.history import results_of
from tutoring.models import Attempt

LISTED = 8


def share(label: str, outcomes: list[bool]) -> dict[str, Any]:
    """With Wilson's interval, which stays honest on a handful of cases."""
    right, count = sum(outcomes), len(outcomes)
    row: dict[str, Any] = {"label": label, "text": f"{right} of {count}" if count else "no answers"}
    if count:
        middle = (right + Z_95**2 / 2) / (count + Z_95**2)
        reach = Z_95 * (right * (count - right) / count + Z_95**2 / 4) ** 0.5 / (count + Z_95**2)
        row |= {"value": right / count, "low": middle - reach, "high": middle + reach}
    return row


def progress(attempts: QuerySet[Attempt]) -> dict[str, Any]:
    pairs = list(results_of(attempts))
    results = [result for _, result in pairs]
    wrong = [attempt for attempt, result in pairs if not result.right]
    mixed = Counter((str(each.reference), str(each.answer)) for each in wrong if each.answer)
    missed = Counter(finding for attempt, _ in pairs for finding in attempt.findings_missed.all())
    seen = Counter(finding for attempt, _ in pairs for finding in attempt.findings_seen.all())
    plots = {
        "synthetic": attempts.filter(exercise__case__slides__synthetic=True).exists(),
        "answers": [
            {"right": result.right, "aided": result.aided, "error": attempt.error}
            for attempt, result in pairs
        ],
        "errors": Attempt.Error.choices,
        "confidence": [
            share(label, [each.right for each in results if each.confidence == value])
            for value, label in Attempt.Confidence.choices
        ],
        "classes": [
            share(name, [each.right for each in results if each.reference == name])
            for name in sorted({each.reference for each in results})
        ],
    }
    return {
        "plots": plots,
        "all": share("", [each.right for each in results]),
        "unaided": share("", [each.right for each in results if not each.aided]),
        "confusions": [(*pair, count) for pair, count in mixed.most_common(LISTED)],
        "missed": [(finding, count, count + seen[finding]) for finding, count in missed.most_common(LISTED)],
        "latest": [attempt for attempt, _ in reversed(pairs[-LISTED:])],
    }
