"""A study's submitted readings, one row each, with nothing that names a reader or a patient."""

from typing import NamedTuple
from uuid import UUID

from studies.models import Study


class Row(NamedTuple):
    id: UUID
    track: UUID | None
    reader: str
    case: str
    set: int
    round: int
    position: int
    aided: bool
    years: float | None
    certified: bool | None
    level: str
    diagnosis: str
    category: str
    reference: str
    reference_category: str
    # None where an imported study lacks the answer or the reference.
    correct: bool | None
    confidence: int | None
    answers: list[str]


def tidy_readings(study: Study) -> list[Row]:
    """By reader, round and position, in three queries. Readers who withdrew are left out."""
    readers = {reader.pk: reader for reader in study.participants.filter(withdrawn_at=None)}
    cases = {case.pk: case for case in study.cases.defer("rois", "slides")}
    submitted = study.readings.filter(submitted_at__isnull=False, participant__withdrawn_at=None)
    rows = []
    for found in submitted.order_by("participant__number", "round", "position").values(
        *("id", "track", "participant", "study_case", "round", "position", "aided"),
        *("diagnosis", "category", "confidence", "answers"),
    ):
        reader, case = readers[found.pop("participant")], cases[found.pop("study_case")]
        rows.append(
            Row(
                **found,
                reader=str(reader),
                case=str(case),
                set=case.set_number,
                years=reader.years,
                certified=reader.certified,
                level=reader.level,
                reference=case.reference,
                reference_category=case.category,
                correct=found["category"] == case.category if found["category"] and case.category else None,
            )
        )
    return rows
