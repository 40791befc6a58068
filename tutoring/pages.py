from itertools import pairwise
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from tutoring import attempts, courses, debrief, exams, look_alikes
from tutoring.answers import MAX_DIFFERENTIAL
from tutoring.checklist import checklist
from tutoring.coaching.tissues import EXPLANATIONS
from tutoring.content import slide_numbered, slides_of
from tutoring.describing import describe
from tutoring.models import Attempt, Course, Exercise
from tutoring.sight import EVERYTHING, Sight, sight_of
from tutoring.standings import standings_of
from workspace.access import Action, allowed
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project


@page(Project, GET=Action.PRACTISE)
def practice(request: PageRequest, project: Project) -> HttpResponse:
    exams.settle(user=request.user)
    standings = standings_of(request.user, project)
    chosen = [each for each in standings if str(each.course.pk) == request.GET.get("course")]
    context = {"standings": chosen or standings, "has_others": 0 < len(chosen) < len(standings)}
    theirs = courses.open_exercises(project).filter(course__in=courses.courses_of(request.user, project))
    # Not for staff: one who reads a case blind would learn that it has a reference.
    is_staff = allowed(request.user, Action.VIEW_FINDINGS, project)
    context["held_back"] = not is_staff and theirs.count() > sum(len(each.rows) for each in standings)
    return render(request, "tutoring/practice.html", context)


@page(Exercise, POST=Action.PRACTISE)
def start(request: PageRequest, exercise: Exercise) -> HttpResponse:
    return redirect("attempt", attempts.start(exercise, request.user).pk)


@page(Course, POST=Action.PRACTISE)
def begin_exam(request: PageRequest, course: Course) -> HttpResponse:
    paper = exams.paper(courses.enrol(course, request.user))
    if not paper:
        raise UserError("This course has no case for you yet.")
    return redirect("attempt", attempts.start(paper[0], request.user).pk)


@page(Attempt, GET=Action.OWN)
def attempt(request: PageRequest, attempt: Attempt) -> HttpResponse:
    course = attempt.exercise.course
    if attempt.exercise.withdrawn:
        raise UserError("The teacher has withdrawn this case.")
    if course.is_exam:
        exams.settle(course, request.user)
        attempt.refresh_from_db()
    sight = sight_of(request.user, attempt.exercise.case_id, attempt)
    if sight.reference and attempt.answered_at:
        return _debrief(request, attempt, sight, own=True)
    if sight.reference or not sight.pixels:
        return redirect(f"{reverse('practice', args=[attempt.project_id])}?course={course.pk}")
    context = _context(request, attempt, sight) | {
        "diagnoses": attempt.project.diagnoses.all(),
        "confidences": Attempt.Confidence.choices,
        "checklist": checklist(attempt.project),
        "max_differential": MAX_DIFFERENTIAL,
    }
    if course.is_exam:
        standings = standings_of(request.user, attempt.project)
        paper = [row for each in standings if each.course == course for row in each.rows]
        order = [row.latest for row in paper if row.latest]
        context |= {"paper": paper, "onward": dict(pairwise(order)).get(attempt)}
    return render(request, "tutoring/attempt.html", context)


@page(Attempt, GET=Action.TEACH)
def review(request: PageRequest, attempt: Attempt) -> HttpResponse:
    if attempt.answered_at is None:
        raise UserError("This attempt has not been answered yet.")
    return _debrief(request, attempt, EVERYTHING, own=False)


@page(Attempt, POST=Action.OWN)
def look_alike(request: PageRequest, attempt: Attempt) -> HttpResponse:
    if not look_alikes.shown_look_alike(attempt):
        look_alikes.open_look_alike(attempt)
    return redirect(f"{reverse('attempt', args=[attempt.pk])}?beside=look-alike")


def _context(request: PageRequest, attempt: Attempt, sight: Sight) -> dict[str, Any]:
    slide = slide_numbered(slides_of(attempt.exercise.case), request.GET.get("slide", ""))
    labels = attempt.project.labels.filter(code__in=EXPLANATIONS)
    return {
        "attempt": attempt,
        "course": attempt.exercise.course,
        "described": describe(attempt, sight) | {"slide": str(slide.pk)},
        "slide": slide,
        "tissues": [(label, EXPLANATIONS[label.code]) for label in labels],
    }


def _debrief(request: PageRequest, attempt: Attempt, sight: Sight, own: bool) -> HttpResponse:
    context = _context(request, attempt, sight) | debrief.lessons(attempt)
    context["own"] = own
    context["compared"] = debrief.compare_viewing(attempt, context["slide"])
    if sight.overlays:
        context["call"] = debrief.describe_call(attempt.exercise.case)
    if own:
        alike = look_alikes.shown_look_alike(attempt)
        context["offer"] = look_alikes.Candidates([alike]) if alike else look_alikes.candidates(attempt)
        if alike and request.GET.get("beside") == "look-alike":
            context["compared"]["alike"] = debrief.describe_look_alike(alike)
        tried = request.user.attempts.exclude(answered_at=None).values("exercise")
        untried = courses.exercises_open_to(request.user, attempt.project).exclude(pk__in=tried)
        if not context["course"].is_exam:
            context["following"] = untried.filter(course=context["course"]).first()
    return render(request, "tutoring/debrief.html", context)
