from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render

from tutoring.classroom import leading
from tutoring.courses import teaches
from tutoring.models import Classroom, Course
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page


@page(Course, POST=Action.TEACH)
def start(request: PageRequest, course: Course) -> HttpResponse:
    return redirect("class", leading.start(course, request.user).pk)


@page(Classroom, GET=Action.PRACTISE)
def classroom(request: PageRequest, classroom: Classroom) -> HttpResponse:
    if not classroom.running:
        raise UserError("This class has ended.")
    leads = classroom.user == request.user and teaches(request.user, classroom.project)
    context = {"classroom": classroom, "leads": leads}
    if leads:
        slides = leading.slides_to_show(classroom.course, request.user)
        context["slides"] = slides.annotate(number=F("case__exercises__number")).values(
            "id", "number", "stain"
        )
    return render(request, "tutoring/classroom/class.html", context)


@page(Classroom, POST=Action.TEACH)
def end(request: PageRequest, classroom: Classroom) -> HttpResponse:
    """Any teacher can end a class that a colleague has left running."""
    leading.end(classroom)
    return redirect("practice", classroom.project_id)
