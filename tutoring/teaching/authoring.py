"""A case's teaching content as the teacher edits it."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from tutoring.content import regions_of, slides_of
from tutoring.models import Alternative, Exercise
from tutoring.teaching.building import move
from workspace.errors import UserError

PLAIN_FIELDS = ("history", "teaching_point", "low_power", "withdrawn")


def describe_content(exercise: Exercise) -> dict[str, Any]:
    slides = {str(pk) for pk in slides_of(exercise.case).values_list("pk", flat=True)}
    return {
        **{name: getattr(exercise, name) for name in ("id", "number", *PLAIN_FIELDS)},
        "findings": list(exercise.findings.values_list("pk", flat=True)),
        "alternatives": list(exercise.alternatives.order_by("pk").values("diagnosis", "credit")),
        "regions": [{**each._asdict(), "slide": each.slide_id} for each in regions_of(exercise)],
        # A slide may since have moved to another case.
        "tour": [stop for stop in exercise.tour if stop["slide"] in slides],
        "questions": list(exercise.questions.all()),
    }


@transaction.atomic
def change_content(exercise: Exercise, changes: dict[str, Any]) -> None:
    """Only what is named changes. Scores that were given before stay as they are."""
    exercise.refresh_from_db(from_queryset=Exercise.objects.select_for_update())
    for name in changes.keys() & PLAIN_FIELDS:
        setattr(exercise, name, changes[name])
    if "findings" in changes:
        _require_all(exercise.project.findings.all(), changes["findings"], "finding is not on the checklist")
        exercise.findings.set(changes["findings"])
    if "alternatives" in changes:
        credits = {each["diagnosis"]: each["credit"] for each in changes["alternatives"]}
        _require_all(exercise.project.diagnoses.all(), credits, "diagnosis is not on the project's list")
        exercise.alternatives.all().delete()
        Alternative.objects.bulk_create(
            Alternative(exercise=exercise, diagnosis_id=pk, credit=credit) for pk, credit in credits.items()
        )
    if "tour" in changes:
        _require_all(
            slides_of(exercise.case), [stop["slide"] for stop in changes["tour"]], "slide is not in this case"
        )
        exercise.tour = [{**stop, "slide": str(stop["slide"])} for stop in changes["tour"]]
    if "regions" in changes:
        known = {region.uid for region in regions_of(exercise)}
        for said in changes["regions"]:
            if said["uid"] not in known:
                raise UserError("That region of interest is no longer on the slide. Load the page again.")
            exercise.roi_notes[str(said["uid"])] = {
                name: said[name] for name in ("note", "magnification", "key")
            }
    exercise.save()
    if "number" in changes:
        move(exercise, changes["number"])


def _require_all(rows: QuerySet[Any], ids: Any, problem: str) -> None:
    if rows.filter(pk__in=ids).count() < len(set(ids)):
        raise UserError(f"That {problem}. Load the page again.")
