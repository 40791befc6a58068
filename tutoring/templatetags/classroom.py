from typing import Any

from django import template

from tutoring.adapting.next_case import exercises_to_draw
from tutoring.classroom.admission import classes_open_to
from tutoring.classroom.api import ClassSerializer

register = template.Library()


@register.inclusion_tag("tutoring/classroom/_whats_next.html", takes_context=True)
def whats_next(context: template.Context) -> dict[str, Any]:
    """The top of the Practice page: running classes, the next case and the way to the progress page."""
    user, project = context["user"], context["project"]
    return {
        "project": project,
        "classes": ClassSerializer(classes_open_to(user, project), many=True).data,
        "has_cases": exercises_to_draw(user, project).exists(),
    }
