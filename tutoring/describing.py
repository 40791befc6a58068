"""All that is sent about an attempt, cut to what a `Sight` allows."""

from typing import Any

from django.utils import timezone

from slides.api.catalogue import ImageSerializer
from tutoring import exams
from tutoring.content import regions_of, slides_of
from tutoring.courses import enrol
from tutoring.models import Attempt, Enrolment, Exercise, Question
from tutoring.sight import Sight
from tutoring.tissue import tissue_overlays


def describe_regions(exercise: Exercise) -> list[dict[str, Any]]:
    return [
        {"slide": str(each.slide_id), "geometry": each.geometry, "note": each.note, "key": each.key}
        for each in regions_of(exercise)
    ]


def _question(question: Question, place: Enrolment | None) -> dict[str, Any]:
    choices = list(enumerate(question.choices))
    return {
        "id": str(question.pk),
        "kind": question.kind,
        "prompt": question.prompt,
        "points": question.points,
        "slide": question.slide_id and str(question.slide_id),
        "choices": exams.shuffled(choices, place) if place else choices,
        "several": len(question.correct) > 1,
    }


def _reveal(attempt: Attempt) -> dict[str, Any]:
    keys = attempt.exercise.questions.all()
    return {
        "answer": attempt.answer and attempt.answer.name,
        "reference": attempt.reference and attempt.reference.name,
        **{
            name: getattr(attempt, name)
            for name in ("correct", "credit", "score", "error", "reasons", "marks")
        },
        "answers": attempt.answers,
        "keys": {str(question.pk): question.shapes for question in keys},
    }


def describe(attempt: Attempt, sight: Sight) -> dict[str, Any]:
    exercise = attempt.exercise
    place = enrol(exercise.course, attempt.user) if exercise.course.is_exam else None
    slides = list(slides_of(exercise.case)) if sight.pixels else []
    questions = exercise.questions.all() if sight.pixels else []
    title, seconds_left = str(exercise), None
    if place and place.ends_at and not sight.reference:
        seconds_left = max(0, (place.ends_at - timezone.now()).total_seconds())
        # A number that is the same for everyone would undo the shuffle.
        paper = exams.paper(place)
        title = f"Case {paper.index(exercise) + 1} of {len(paper)}" if exercise in paper else "Case"
    tissue_only = sight.tissue and not sight.overlays
    return {
        "id": attempt.pk,
        "title": title,
        "course": exercise.course_id,
        "mode": exercise.course.mode,
        "track": attempt.track_id,
        "seconds_left": seconds_left,
        "history": exercise.history if sight.pixels else "",
        "slides": ImageSerializer(slides, many=True).data,
        "questions": [_question(question, place) for question in questions],
        "draft": attempt.draft,
        "drafted": attempt.drafted,
        "hints": attempt.hints if sight.pixels and (sight.reference or not place) else [],
        "tissue": {str(slide.pk): tissue_overlays(slide) for slide in slides if tissue_only},
        "overlays": sight.overlays,
        "regions": describe_regions(exercise) if sight.notes else [],
        "tour": exercise.tour if sight.notes else [],
        "reveal": _reveal(attempt) if sight.reference and attempt.answered_at else None,
    }
