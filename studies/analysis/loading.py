"""A study's readings with their stored measures. No event is read."""

from itertools import zip_longest

from studies.analysis.variables import Question, Record, StudyData
from studies.measures import Measures
from studies.models import Study, Track
from studies.tidy import Row, tidy_readings
from studies.tracks import bring_up_to_date

_STORED = (*Measures._fields, "view_count", "event_count")


def load(study: Study) -> StudyData:
    rows = tidy_readings(study)
    tracks = Track.objects.filter(reading__study=study, reading__submitted_at__isnull=False)
    bring_up_to_date(tracks)
    stored = {pk: values for pk, *values in tracks.values_list("pk", *_STORED)}
    questions = [
        Question(at + 1, asked["text"], asked.get("choices", []), [_answer(row, at) for row in rows])
        for at, asked in enumerate(study.questions)
    ]
    records = [
        _record(number, row, questions)
        | dict(zip_longest(_STORED, stored.get(row.track, ())))
        | {"simulated": int(study.simulated)}
        for number, row in enumerate(rows, 1)
    ]
    return StudyData(records, questions, study.order, study.simulated)


def _answer(row: Row, place: int) -> str:
    return row.answers[place] if place < len(row.answers) else ""


def _record(number: int, row: Row, questions: list[Question]) -> Record:
    record: Record = {
        "id": row.id,
        "track": row.track,
        "reading": number,
        "reader": row.reader,
        "case": row.case,
        "set": row.set,
        "round": row.round,
        "position": row.position,
        "arm": "aided" if row.aided else "unaided",
        "years_experience": row.years,
        "board_certified": None if row.certified is None else int(row.certified),
        "level": row.level or None,
        "diagnosis": row.diagnosis or None,
        "category": row.category or None,
        "reference": row.reference or None,
        "reference_category": row.reference_category or None,
        "correct": None if row.correct is None else int(row.correct),
        "confidence": row.confidence,
    }
    for place, question in enumerate(questions):
        record[question.name] = (answer := _answer(row, place)) or None
        if question.variable:
            record[question.variable.name] = question.values.get(answer)
    return record
