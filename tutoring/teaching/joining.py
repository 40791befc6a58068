"""A course's link, and trainees' ways into and out of it."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from tutoring.courses import enrol, teaches
from tutoring.models import Course, Enrolment
from workspace.accounts import set_role
from workspace.errors import UserError
from workspace.models import Role, User

MAX_TRAINEES = 2000
LINK_SPENT = "This link does not work now: the course is closed, or has a new link. Ask your teacher."


def _secret(course: Course) -> str:
    """Signed and not stored, so that it can be shown again."""
    return salted_hmac("course link", f"{course.pk}:{course.link_number}", algorithm="sha256").hexdigest()[
        :32
    ]


def link_path(course: Course) -> str:
    return reverse("join-course", args=[course.pk, _secret(course)])


def admits(course: Course, secret: str) -> bool:
    return course.is_open and constant_time_compare(secret, _secret(course))


def renew_link(course: Course) -> None:
    Course.objects.filter(pk=course.pk).update(link_number=F("link_number") + 1)
    course.refresh_from_db()


@transaction.atomic
def join(course: Course, user: User) -> Enrolment:
    """A reader becomes a trainee, who can still read. Joining again changes nothing."""
    if teaches(user, course.project):
        raise UserError(
            f"{user.username} teaches in this project, and can preview the course without joining."
        )
    if course.enrolments.exclude(user=user).count() >= MAX_TRAINEES:
        raise UserError(f"The course is full: it has {MAX_TRAINEES:,} trainees.")
    set_role(course.project, user, Role.TRAINEE)
    return enrol(course, user)


@transaction.atomic
def give_extra_time(place: Enrolment, minutes: int) -> None:
    """A clock that is running is put back too."""
    place.refresh_from_db(from_queryset=Enrolment.objects.select_for_update())
    if place.ends_at:
        if not place.sitting:
            raise UserError("Their exam is over, so its time cannot be changed.")
        place.ends_at += timedelta(minutes=minutes - place.extra_minutes)
    place.extra_minutes = minutes
    place.save(update_fields=["extra_minutes", "ends_at"])


def leave(place: Enrolment) -> None:
    if place.started_at:
        raise UserError("They have begun this exam, and could sit it afresh if they left and joined again.")
    place.delete()
