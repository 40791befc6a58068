"""How `sight` and the courses enter the one access rule."""

from annotations.blinding import is_blinded
from slides.blinding import blinded_cases
from slides.models import Case, Slide
from tutoring.courses import courses_of, exercises_open_to
from tutoring.models import Attempt, Course, Exercise, Question
from tutoring.sight import sight_of, under_exam
from workspace.access import Action, Target
from workspace.models import Role, User

_NEEDS = {Action.VIEW_SLIDE: "pixels", Action.VIEW_TISSUE: "tissue", Action.VIEW_PREDICTION: "overlays"}


def opens_to_trainee(user: User, role: Role, action: Action, target: Target) -> bool:
    if role != Role.TRAINEE or not isinstance(target, Slide) or action not in _NEEDS:
        return False
    return bool(getattr(sight_of(user, target.case_id), _NEEDS[action]))


def shuts_to_trainee(user: User, role: Role, action: Action, target: Target) -> bool:
    """Courses that are not theirs, and their earlier work on a case that is now in an exam."""
    if role != Role.TRAINEE:
        return False
    if isinstance(target, Course):
        return not courses_of(user, target.project).filter(pk=target.pk).exists()
    if isinstance(target, Exercise):
        return not exercises_open_to(user, target.project).filter(pk=target.pk).exists()
    if isinstance(target, Attempt) and not target.exercise.course.withholds_feedback:
        return bool(under_exam([user], target.exercise.case_id))
    return False


def would_unblind(user: User, role: Role, action: Action, target: Target) -> bool:
    """Exercises, questions and attempts give away the reference of a case that is being read blind."""
    if action == Action.TEACH and isinstance(target, Case):
        return is_blinded(user, target.pk)
    if action == Action.VIEW_TISSUE and isinstance(target, Slide):
        return is_blinded(user, target.case_id)
    exercise = target.exercise if isinstance(target, Attempt | Question) else target
    return isinstance(exercise, Exercise) and blinded_cases(user).filter(pk=exercise.case_id).exists()
