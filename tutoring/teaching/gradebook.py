"""A course's results as a table for a spreadsheet."""

import csv
import io

from annotations.formats.table import as_text
from tutoring.teaching.results import Results


def gradebook_csv(results: Results) -> bytes:
    """One row for each trainee, with a percentage for each case."""
    exercises = list(results.exercises.values())
    file = io.StringIO()
    writer = csv.writer(file)
    heads = [
        "Trainee",
        "Course",
        "State",
        "Score %",
        "Answered",
        "Cases",
        "Correct diagnoses",
        "Hints",
        "Late",
    ]
    writer.writerow([*heads, *(f"{exercise} %" for exercise in exercises)])
    for each in results.standings.values():
        answers = (each.answers.get(exercise.pk) for exercise in exercises)
        writer.writerow(
            [
                *(as_text(each.user.username), as_text(each.course.title), each.state, round(each.score, 1)),
                *(each.answered, each.total, each.correct, each.hints, each.late),
                *(round(100 * answer.score, 1) if answer else "" for answer in answers),
            ]
        )
    # The mark at its start tells Excel that it is UTF-8.
    return file.getvalue().encode("utf-8-sig")
