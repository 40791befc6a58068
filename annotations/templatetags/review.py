"""The parts of other pages that are about opinions and review. The case pages belong to a lower app."""

from typing import Any

from django import template

from annotations.api.opinions import MAX_COMMENT, OpinionSerializer
from annotations.blinding import is_blinded
from annotations.models import Opinion, Review
from annotations.opinions import fitting_classes, opinion_of, opinions_seen_by, usual_scheme
from annotations.reviewing import (
    State,
    can_be_returned,
    experts_of,
    may_approve,
    objection_to_judging,
    works_alone,
)
from slides.diagnoses.classes import NUMERALS, SCHEMES
from slides.models import Case
from workspace.models import Project, User

register = template.Library()


@register.filter
def blinded_to(user: User, case: Case) -> bool:
    return is_blinded(user, case.pk)


@register.inclusion_tag("annotations/_opinion.html")
def diagnosis_forms(user: User, case: Case) -> dict[str, Any]:
    opinion, blinded = opinion_of(user, case), is_blinded(user, case.pk)
    diagnoses = list(case.project.diagnoses.all())
    others = [
        each for each in opinions_seen_by(user, case).exclude(user=user) if each.diagnosis or each.comment
    ]
    agrees = opinion is None or opinion.diagnosis_id in (None, case.diagnosis_id)
    # For someone who works alone, their opinion is the reference, and one form sets both.
    merged = agrees and not blinded and not others and works_alone(user, case.project)
    values = dict(OpinionSerializer(opinion).data) if opinion else {}
    values["scheme"] = values.get("scheme") or usual_scheme(user)
    if merged and not values.get("diagnosis"):
        values |= {"diagnosis": case.diagnosis_id, "mpath_class": None}
    classes = {
        str(each.pk): {scheme: fitting_classes(each, scheme) for scheme in SCHEMES}
        for each in diagnoses
        if each.melanocytic
    }
    return {
        "case_id": case.pk,
        "reference": None if blinded else case.diagnosis_id,
        "blinded": blinded,
        "merged": merged,
        "diagnoses": diagnoses,
        "schemes": SCHEMES.items(),
        "confidences": Opinion.Confidence.choices,
        "max_comment": MAX_COMMENT,
        "others": others,
        "data": {"values": values, "classes": classes, "numerals": NUMERALS},
    }


@register.inclusion_tag("annotations/_assignment.html")
def own_assignment(user: User, case: Case) -> dict[str, Any]:
    mine = user.assignments.filter(review__case=case, review__adjudicated_at=None)
    return {"assignment": mine.exclude(state=State.WITHDRAWN).select_related("review", "reviewer").first()}


@register.inclusion_tag("annotations/_review.html")
def case_review(user: User, case: Case) -> dict[str, Any]:
    review, blinded = Review.objects.filter(case=case).first(), is_blinded(user, case.pk)
    assignments = review.assignments.exclude(state=State.WITHDRAWN).select_related("user") if review else []
    rows = [
        {
            "assignment": each,
            "may_judge": not objection_to_judging(user, each),
            "may_return": can_be_returned(each),
            "may_approve": each.state == State.SUBMITTED and may_approve(user, each),
            "may_remove": each.state in each.TO_DO and not (blinded and each.user == user),
        }
        for each in assignments
    ]
    return {
        "user": user,
        "case": case,
        "review": review,
        "blinded": blinded,
        "rows": rows,
        "slide": case.slides.filter(ready=True).first(),
    }


@register.inclusion_tag("annotations/_assign.html")
def assign_dialog(user: User, project: Project) -> dict[str, Any]:
    return {"user": user, "experts": experts_of(project, user)}
