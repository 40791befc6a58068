"""Assigning cases, and submitting, approving and returning the work. docs/review.md states the rules."""

from collections.abc import Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotations.blinding import is_blinded, open_readings
from annotations.models import Assignment, Opinion, Review, Shape
from annotations.operations import latest_sequence
from annotations.opinions import FINDING, fitting_classes, opinion_of
from annotations.shapes import made_for
from slides.models import Case
from slides.statuses import Status
from workspace.access import Action, allowed
from workspace.errors import UserError
from workspace.models import Membership, Project, Role, User

State = Assignment.State
STAFF = (Role.ADMIN, Role.EXPERT)


def experts_of(project: Project, asking: User) -> QuerySet[User]:
    """The server's operator is an admin without being a member, and counts only when they themselves ask."""
    members = project.memberships.filter(role__in=STAFF).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(pk=asking.pk), is_active=True).order_by("username")


def works_alone(user: User, project: Project) -> bool:
    return not experts_of(project, user).exclude(pk=user.pk).exists()


def lock_reviews(project: Project) -> None:
    """The steps of a project's reviews take turns. Rows must be read again after this."""
    Project.objects.select_for_update().get(pk=project.pk)


def sequences_of(case: Case) -> dict[str, int]:
    return {str(slide.pk): latest_sequence(slide) for slide in case.slides.all()}


@transaction.atomic
def assign(project: Project, cases: Sequence[Case], experts: Sequence[User], independent: bool) -> int:
    """All or nothing. Returns the number of new assignments."""
    lock_reviews(project)
    reviews = project.reviews.filter(case__in=cases)
    if independent:
        reviews.filter(independent=False).exclude(_has(*Assignment.TO_DO, State.SUBMITTED)).delete()
    for review in reviews.select_related("case"):
        if review.adjudicated_at:
            raise UserError(f"{review.case} has its consensus already, so it cannot be assigned again.")
        if review.independent != independent:
            how = "independently" if review.independent else "in the open"
            raise UserError(f"{review.case} is being read {how}. Assign it in the same way, or leave it out.")
    Review.objects.bulk_create(
        (Review(project=project, case=case, independent=independent) for case in cases), ignore_conflicts=True
    )
    present = project.assignments.filter(review__in=reviews, user__in=experts)
    before = present.exclude(state=State.WITHDRAWN).count()
    present.filter(state=State.WITHDRAWN).update(state=State.ASSIGNED)
    wanted = [
        Assignment(project=project, review=each, user=user) for each in reviews.all() for user in experts
    ]
    Assignment.objects.bulk_create(wanted, ignore_conflicts=True)
    return len(wanted) - before


@transaction.atomic
def submit(assignment: Assignment) -> None:
    lock_reviews(assignment.project)
    assignment.refresh_from_db()
    if assignment.state == State.WITHDRAWN:
        raise UserError("This case is no longer assigned to you.")
    # A second request is a retry. It must not take in what was drawn after seeing the others' work.
    if assignment.state not in Assignment.TO_DO:
        return
    case = assignment.review.case
    opinion = opinion_of(assignment.user, case) or Opinion()
    classes = fitting_classes(opinion.diagnosis, opinion.scheme) if opinion.diagnosis else []
    if len(classes) > 1 and not opinion.mpath_class:
        raise UserError(f"Choose the MPATH-Dx class of your diagnosis first: {' or '.join(classes)}.")
    finding = {name: getattr(opinion, name) for name in FINDING}
    assignment.submissions.create(sequences=sequences_of(case), **finding)
    assignment.state, assignment.submitted_at = State.SUBMITTED, assignment.submitted_at or timezone.now()
    assignment.save()


def objection_to_judging(user: User, assignment: Assignment) -> str | None:
    """Why the user may not approve or return this work."""
    if is_blinded(user, assignment.review.case_id):
        return "Submit your own reading of this case first."
    if assignment.review.adjudicated_at:
        return "This case has its consensus already."
    if assignment.state not in (State.SUBMITTED, State.APPROVED):
        return "This work has not been submitted."
    return None


def may_approve(user: User, assignment: Assignment) -> bool:
    return assignment.user_id != user.pk or works_alone(user, assignment.project)


def can_be_returned(assignment: Assignment) -> bool:
    """Work sent back to someone who has left would hold up its case."""
    return allowed(assignment.user, Action.ANNOTATE, assignment)


@transaction.atomic
def judge(user: User, assignment: Assignment, verdict: Assignment.State, reason: str = "") -> None:
    lock_reviews(assignment.project)
    assignment.refresh_from_db()
    assignment.review.refresh_from_db()
    if objection := objection_to_judging(user, assignment):
        raise UserError(objection)
    if verdict == State.APPROVED and not may_approve(user, assignment):
        raise PermissionDenied("Another expert must approve your own work.")
    if verdict == State.RETURNED and not can_be_returned(assignment):
        raise UserError(f"{assignment.user.username} is no longer an expert in this project.")
    assignment.state, assignment.reviewer, assignment.reason = verdict, user, reason
    assignment.save()


@transaction.atomic
def unassign(user: User, assignment: Assignment) -> None:
    lock_reviews(assignment.project)
    assignment.refresh_from_db()
    if assignment.user_id == user.pk and is_blinded(user, assignment.review.case_id):
        raise PermissionDenied(
            "You cannot lift your own blinding. Submit, or ask a colleague to take you off."
        )
    if assignment.state not in Assignment.TO_DO:
        raise UserError("Only work that is in progress or returned can be taken away.")
    _withdraw(assignment)


def release_former_expert(instance: Membership, **signal: Any) -> None:
    """Runs when a membership changes or goes, so that no case waits for someone who cannot work on it."""
    if not Membership.objects.filter(pk=instance.pk, role__in=STAFF).exists():
        theirs = Assignment.objects.filter(project=instance.project_id, user=instance.user_id)
        for assignment in theirs.filter(state__in=Assignment.TO_DO):
            _withdraw(assignment)


def _withdraw(assignment: Assignment) -> None:
    review, itself = assignment.review, Assignment.objects.filter(pk=assignment.pk)
    drawn = Shape.objects.filter(made_for(itself), slide__case=review.case_id)
    if review.independent and (assignment.submitted_at or drawn.exists()):
        itself.update(state=State.WITHDRAWN)
        return
    itself.delete()
    if not review.assignments.exists():
        review.delete()


def _has(*states: str) -> Exists:
    return Exists(Assignment.objects.filter(review=OuterRef("pk"), state__in=states))


def stages() -> dict[str, QuerySet[Review]]:
    """The reviews at each stage, by the key of its work status. A review is at exactly one."""
    everything, to_do = Review.objects.all(), _has(*Assignment.TO_DO)
    shared = everything.filter(~to_do, independent=False)
    return {
        "assigned": everything.filter(to_do, ~_has(State.RETURNED)),
        "returned": everything.filter(_has(State.RETURNED)),
        "submitted": shared.filter(_has(State.SUBMITTED)),
        "read": open_readings().filter(~to_do),
        "approved": shared.filter(~_has(State.SUBMITTED)),
        "adjudicated": everything.filter(adjudicated_at__isnull=False),
    }


STAGE_TITLES = {
    "assigned": "Assigned",
    "returned": "Returned",
    "submitted": "Awaiting approval",
    "read": "Awaiting consensus",
    "approved": "Approved",
    "adjudicated": "Consensus set",
}
FINISHED = ("approved", "adjudicated")


def review_statuses() -> list[Status]:
    holds = {key: Exists(reviews.filter(case=OuterRef("pk"))) for key, reviews in stages().items()}
    return [
        Status(key, title, rank, holds[key], key in FINISHED, telling=False)
        for rank, (key, title) in enumerate(STAGE_TITLES.items(), 30)
    ]
