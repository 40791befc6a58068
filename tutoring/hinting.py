"""Giving and recording the hints of practice."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction

from annotations.geometry import write_geometry
from tutoring.coaching.hints import Given, Level, Need, Situation, next_hint
from tutoring.models import Attempt, Course
from tutoring.tissue import tissue_overlays
from tutoring.viewed import viewed_in
from workspace.errors import UserError

MAX_HINTS = 100


def give_hint(
    attempt: Attempt, slide_id: UUID, ticked: Collection[UUID], asked: bool
) -> dict[str, Any] | None:
    """For the slide that is on the screen, with the findings that are ticked so far."""
    exercise = attempt.exercise
    if exercise.course.mode != Course.Mode.PRACTICE or attempt.answered_at:
        raise UserError("Hints are given only in practice, before the answer.")
    if not asked and not exercise.course.offers_hints:
        return None
    slides, case, windows = viewed_in(attempt)
    ids = [slide.pk for slide in slides]
    if slide_id not in ids:
        raise UserError("That slide is not in this case.")
    unnamed = exercise.findings.filter(retired=False).exclude(pk__in=ticked)
    situation = Situation(
        case,
        ids.index(slide_id),
        windows.get(slide_id),
        unnamed=list(unnamed.values_list("group", flat=True)),
        has_overlay=asked and bool(tissue_overlays(slides[ids.index(slide_id)])),
        earlier=[Given(Need(each["need"]), Level(each["level"]), each["seconds"]) for each in attempt.hints],
        low_power=exercise.low_power,
    )
    hint = next_hint(situation, asked)
    if hint is None:
        return None
    entry = {**hint.given._asdict(), "text": hint.text, "asked": asked}
    if hint.shown:
        entry |= {"slide": str(ids[hint.shown[0]]), "region": write_geometry(hint.shown[1].geometry)}
    _record(attempt, entry)
    return entry


@transaction.atomic
def _record(attempt: Attempt, entry: dict[str, Any]) -> None:
    attempt.refresh_from_db(from_queryset=Attempt.objects.select_for_update())
    # Asking again at the top of the ladder gives nothing new.
    if attempt.hints and all(attempt.hints[-1].get(part) == entry.get(part) for part in ("text", "region")):
        return
    if len(attempt.hints) >= MAX_HINTS:
        raise UserError(
            f"You have had {MAX_HINTS} hints on this case. Answer, and the debrief will explain it."
        )
    attempt.hints.append(entry)
    attempt.tissue_shown |= entry["level"] == Level.OVERLAY
    attempt.save(update_fields=["hints", "tissue_shown"])
