"""What each kind of question needs before it can be marked, and keys that a case's measurements supply."""

from typing import Any

import shapely

from annotations.geometry import read_geometry, write_geometry
from annotations.measuring import measure_case
from annotations.skin.mitoses import count_mitoses
from slides.models import Case
from tutoring.answers import MAX_VERTICES
from tutoring.coaching.scoring import USUAL_DICE
from tutoring.models import Question
from workspace.errors import UserError
from workspace.models import User

Kind = Question.Kind
MAX_QUESTIONS = 20
# A Dice overlap, millimetres and mitoses.
TOLERANCES: dict[str, float] = {Kind.OUTLINE: USUAL_DICE, Kind.BRESLOW: 0.1, Kind.MITOSES: 1}
PROMPTS: dict[str, str] = {
    Kind.DIAGNOSIS: "What is your diagnosis?",
    Kind.FIND: "Point to the most diagnostic area.",
    Kind.OUTLINE: "Outline the lesion.",
    Kind.BRESLOW: "Measure the Breslow thickness.",
    Kind.MITOSES: "Count the dermal mitoses in the densest square millimetre.",
}
# Of the points, lines or areas in the key.
_DIMENSIONS: dict[str, int] = {Kind.FIND: 2, Kind.OUTLINE: 2, Kind.BRESLOW: 1, Kind.MITOSES: 0}


def save_question(question: Question) -> None:
    """Refuse one that nobody could get right, and drop what its kind does not use."""
    kind, others = question.kind, question.exercise.questions.exclude(pk=question.pk)
    if others.count() >= MAX_QUESTIONS:
        raise UserError(f"A case can have at most {MAX_QUESTIONS} questions.")
    if kind == Kind.DIAGNOSIS and others.filter(kind=kind).exists():
        raise UserError("This case asks for its diagnosis already. Change that question.")
    if kind == Kind.CHOICE:
        _check_choices(question)
    else:
        question.choices, question.correct = [], []
    if kind in _DIMENSIONS:
        _check_key_on_slide(question)
    else:
        question.slide, question.shapes = None, []
    if kind not in (Kind.BRESLOW, Kind.MITOSES):
        question.value = None
    question.save()


def _check_choices(question: Question) -> None:
    if len(question.choices) < 2 or len(set(question.choices)) < len(question.choices):
        raise UserError("Give at least two choices, all different.")
    question.correct = sorted(set(question.correct))
    if not question.correct or question.correct[-1] >= len(question.choices):
        raise UserError("Tick the choice that is right.")


def _check_key_on_slide(question: Question) -> None:
    kind, slide, value = question.kind, question.slide, question.value
    if slide is None or slide.case_id != question.exercise.case_id:
        raise UserError("Say on which of the case's slides the question is answered.")
    shapes = [read_geometry(each) for each in question.shapes]
    if sum(map(shapely.count_coordinates, shapes)) > MAX_VERTICES:
        raise UserError(f"The answer can have at most {MAX_VERTICES:,} vertices. Draw it more simply.")
    if any(shapely.get_dimensions(shape) != _DIMENSIONS[kind] for shape in shapes):
        form = ("points", "a line", "areas")[_DIMENSIONS[kind]]
        raise UserError(f"The answer to this kind of question is drawn as {form}.")
    if not all(shape.intersects(shapely.box(0, 0, slide.width, slide.height)) for shape in shapes):
        raise UserError("Part of the answer lies outside the slide. Draw it again.")
    question.shapes = [write_geometry(shape) for shape in shapes]
    if kind in (Kind.FIND, Kind.OUTLINE) and not shapes:
        raise UserError("Draw the answer on the slide first.")
    if kind == Kind.OUTLINE and not 0 < question.tolerance <= 1:
        raise UserError("The overlap for full marks must be above 0 and at most 1.")
    if kind == Kind.BRESLOW and slide.mpp is None:
        raise UserError("This slide has no scale, so nobody can measure on it. Calibrate it first.")
    if kind == Kind.BRESLOW and not value:
        raise UserError("Give the thickness in millimetres, or draw it on the slide.")
    if kind == Kind.MITOSES and (value is None or value % 1):
        raise UserError("Give the number of mitoses as a whole number.")
    if kind == Kind.MITOSES and slide.mpp and shapes and value == len(shapes):
        # A trainee's points are counted in their hot spot, so the teacher's must be too.
        question.value = count_mitoses({"teacher": shapely.get_coordinates(shapes)}, slide.mpp).count


def measured_keys(teacher: User, case: Case) -> dict[str, dict[str, Any]]:
    """By kind of question: the `slide`, `value` and `shapes` of what has been measured in the workbench."""
    found, keys = measure_case(teacher, case), {}
    if found.awaits_consensus:
        return {}
    if breslow := found.breslow:
        depth = write_geometry(shapely.get_parts(breslow.value.drawing)[1])
        millimetres = round(float(breslow.value.exact_mm), 2)
        keys[Kind.BRESLOW.value] = {"slide": breslow.slide.pk, "value": millimetres, "shapes": [depth]}
    if mitoses := found.mitoses:
        points = [write_geometry(shapely.Point(each)) for each in mitoses.value.counted]
        keys[Kind.MITOSES.value] = {"slide": mitoses.slide.pk, "value": mitoses.value.count, "shapes": points}
    return keys
