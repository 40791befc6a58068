"""How `sight` and the courses enter the one access rule."""

from annotations.blinding import is_blinded
from slides.blinding import blinded_cases
from slides.models import Case, Slide
from tutoring.courses import courses_of, exercises_open_to
from tutoring.models import Attempt, Course, Exercise, Question
from tutoring.sight import cases_under_exam, sight_of
from workspace.access import Action, Target
from workspace.models import Role, User


def opens_to_trainee(user: User, role: Role, action: Action, target: Target) -> bool:
    if role != Role.TRAINEE or not isinstance(target, Slide):
        return False
    if action == Action.VIEW_SLIDE:
        return sight_of(user, target.case_id).pixels
    return action == Action.VIEW_PREDICTION and sight_of(user, target.case_id).overlays


def shuts_to_trainee(user: User, role: Role, action: Action, target: Target) -> bool:
    """Courses that are not theirs, and their earlier work on a case that is now in an exam."""
    if role != Role.TRAINEE:
        return False
    if isinstance(target, Course):
        return not courses_of(user, target.project).filter(pk=target.pk).exists()
    if isinstance(target, Exercise):
        return not exercises_open_to(user, target.project).filter(pk=target.pk).exists()
    if isinstance(target, Attempt) and not target.exercise.course.withholds_feedback:
        return cases_under_exam(user).filter(case=target.exercise.case_id).exists()
    return False


def would_unblind(user: User, role: Role, action: Action, target: Target) -> bool:
    """Exercises, questions and attempts give away the reference of a case that is being read blind."""
    if action == Action.TEACH and isinstance(target, Case):
        return is_blinded(user, target.pk)
    exercise = target.exercise if isinstance(target, Attempt | Question) else target
    return isinstance(exercise, Exercise) and blinded_cases(user).filter(pk=exercise.case_id).exists()
