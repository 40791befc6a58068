"""The teacher's pages. They only show: every change goes through the API."""

from typing import Any
from uuid import UUID

from django.contrib.auth import login
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from annotations.shapes import reference_rois
from slides.api.catalogue import ImageSerializer
from tutoring.checklist import checklist
from tutoring.content import slide_numbered, slides_of
from tutoring.courses import teaches
from tutoring.models import Attempt, Course, Exercise, Question
from tutoring.teaching import authoring, building, joining, questions, viewing
from tutoring.teaching.api.content import MAX_STOPS, ContentSerializer
from tutoring.teaching.results import Results, already_met, exercises_seen_by
from workspace.access import Action
from workspace.accounts import absolute_url
from workspace.errors import UserError
from workspace.forms import JoinForm
from workspace.guards import PageRequest, page
from workspace.models import Project, User


def _render(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    return render(request, f"tutoring/teaching/{name}.html", context)


@page(Project, GET=Action.TEACH)
def teaching(request: PageRequest, project: Project) -> HttpResponse:
    courses = project.courses.annotate(
        cases=Count("exercises", filter=Q(exercises__withdrawn=False), distinct=True),
    ).order_by("-is_open", "-created_at")
    enrolled = dict(project.enrolments.filter(preview=False).values_list("course").annotate(Count("pk")))
    answered = project.attempts.filter(
        exercise__in=exercises_seen_by(request.user, project), preview=False, answered_at__isnull=False
    )
    latest = answered.select_related("user", "exercise__course", "answer").order_by("-answered_at")
    rows = [(course, enrolled.get(course.pk, 0)) for course in courses]
    return _render(
        request, "courses", rows=rows, page=Paginator(latest, 20).get_page(request.GET.get("page"))
    )


def _choose(request: PageRequest, project: Project, course: Course | None) -> HttpResponse:
    words = request.GET.get("q", "").replace("\0", "")[:200]
    cases = building.teachable_cases(project, request.user, words)
    if course:
        cases = cases.exclude(exercises__course=course)
    listed = cases.select_related("diagnosis").order_by("sort_key", "name")
    return _render(request, "choose", course=course, q=words, page=Paginator(listed, 200).get_page(1))


@page(Project, GET=Action.TEACH)
def new_course(request: PageRequest, project: Project) -> HttpResponse:
    return _choose(request, project, None)


@page(Course, GET=Action.TEACH)
def add_cases(request: PageRequest, course: Course) -> HttpResponse:
    return _choose(request, course.project, course)


@page(Course, GET=Action.TEACH)
def course_cases(request: PageRequest, course: Course) -> HttpResponse:
    exercises = exercises_seen_by(request.user, course.project).filter(course=course)
    cases, worked = exercises.values("case"), Attempt.objects.filter(preview=False)
    rois = reference_rois(course.project).filter(slide__case__in=cases).order_by()
    regions = dict(rois.values_list("slide__case").annotate(Count("pk")))
    met = already_met(course) if course.is_exam else {}
    begun = set(worked.filter(exercise__course=course).values_list("exercise", flat=True))
    listed = exercises.select_related("case__diagnosis").annotate(
        asked=Count("questions", distinct=True), key_findings=Count("findings", distinct=True)
    )
    rows = [
        (each, regions.get(each.case_id, 0), met.get(each.case_id, 0), each.pk in begun)
        for each in listed.order_by("number")
    ]
    return _render(
        request, "course", course=course, rows=rows, link=absolute_url(request, joining.link_path(course))
    )


@page(Course, GET=Action.TEACH)
def course_settings(request: PageRequest, course: Course) -> HttpResponse:
    return _render(request, "settings", course=course, begun=building.has_begun(course))


def _class_context(results: Results) -> dict[str, Any]:
    return {"hardest": results.hardest(), "confusions": results.confusions()}


@page(Course, GET=Action.TEACH)
def course_results(request: PageRequest, course: Course) -> HttpResponse:
    results = Results(request.user, course.project, [course])
    rows = [(each, [each.answers.get(pk) for pk in results.exercises]) for each in results.standings.values()]
    others = [user for user in results.people if (user.pk, course.pk) not in results.standings]
    shown = Paginator(rows, 50).get_page(request.GET.get("page"))
    return _render(request, "results", course=course, page=shown, others=others, **_class_context(results))


@page(Project, GET=Action.TEACH)
def dashboard(request: PageRequest, project: Project) -> HttpResponse:
    closed = "closed" in request.GET
    courses = list(project.courses.all() if closed else project.courses.filter(is_open=True))
    results = Results(request.user, project, courses)
    rows = [
        (user, [results.standings.get((user.pk, each.pk)) for each in courses]) for user in results.people
    ]
    shown = Paginator(rows, 50).get_page(request.GET.get("page"))
    return _render(
        request, "dashboard", courses=courses, page=shown, closed=closed, **_class_context(results)
    )


@page(Project, GET=Action.TEACH)
def edit_checklist(request: PageRequest, project: Project) -> HttpResponse:
    findings = list(checklist(project))
    return _render(request, "checklist", findings=findings, retired=project.findings.filter(retired=True))


def _on_slide(request: PageRequest, exercise: Exercise) -> dict[str, Any]:
    slides = list(slides_of(exercise.case))
    slide = slide_numbered(slides, request.GET.get("slide", ""))
    return {"exercise": exercise, "slides": slides, "slide": slide, "place": slides.index(slide) + 1}


@page(Exercise, GET=Action.TEACH)
def edit_exercise(request: PageRequest, exercise: Exercise) -> HttpResponse:
    context = _on_slide(request, exercise)
    data = {
        "image": ImageSerializer(context["slide"]).data,
        "slides": [slide.pk for slide in context["slides"]],
        "content": ContentSerializer(authoring.describe_content(exercise)).data,
        "measured": questions.measured_keys(request.user, exercise.case),
        "prompts": questions.PROMPTS,
        "tolerances": questions.TOLERANCES,
        "most_stops": MAX_STOPS,
    }
    later = exercises_seen_by(request.user, exercise.project).filter(
        course=exercise.course, number__gt=exercise.number
    )
    return _render(
        request,
        "exercise",
        data=data,
        findings=checklist(exercise.project),
        diagnoses=exercise.project.diagnoses.exclude(cases=exercise.case),
        kinds=Question.Kind.choices,
        following=later.first(),
        **context,
    )


@page(Exercise, GET=Action.TEACH)
def class_viewing(request: PageRequest, exercise: Exercise) -> HttpResponse:
    context = _on_slide(request, exercise)
    group = asked if (asked := request.GET.get("group", "")) in viewing.GROUPS else "all"
    data = viewing.class_heatmaps(exercise, context["slide"], group)
    return _render(
        request,
        "viewing",
        data=data,
        groups=viewing.GROUPS,
        group=group,
        title=viewing.GROUPS[group],
        **context,
    )


@require_http_methods(["GET", "POST"])
def join(request: HttpRequest, course_id: UUID, secret: str) -> HttpResponse:
    """The link is the guard: it needs no account."""
    course = Course.objects.filter(pk=course_id).first()
    if course is None or not joining.admits(course, secret):
        return render(request, "problem.html", {"problem": joining.LINK_SPENT}, status=404)
    known = request.user if isinstance(request.user, User) else None
    form = JoinForm(request.POST if request.method == "POST" else None)
    if request.method == "POST" and (known or form.is_valid()):
        try:
            with transaction.atomic():
                user = known or form.save()
                joining.join(course, user)
        except UserError as error:
            return render(request, "problem.html", {"problem": str(error)}, status=400)
        login(request, user)
        return redirect("practice", course.project_id)
    return _render(
        request, "join", course=course, form=form, teacher=known and teaches(known, course.project)
    )
