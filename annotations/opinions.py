"""Each expert's own diagnosis of a case."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotations.blinding import is_blinded
from annotations.models import Opinion
from slides.diagnoses.classes import NUMERALS, PAIRS, SCHEMES
from slides.diagnoses.editing import entry_of
from slides.models import Case, Diagnosis
from workspace.errors import UserError
from workspace.models import User

DEFAULT_SCHEME = "2"
FINDING = ("diagnosis", "scheme", "mpath_class", "confidence", "comment")


def opinion_of(user: User, case: Case) -> Opinion | None:
    return case.opinions.select_related("diagnosis").filter(user=user).first()


def opinions_seen_by(user: User, case: Case) -> QuerySet[Opinion]:
    opinions = case.opinions.select_related("diagnosis", "user").order_by("user__username")
    return opinions.filter(user=user) if is_blinded(user, case.pk) else opinions


def usual_scheme(user: User) -> str:
    last = user.opinions.exclude(scheme="").order_by("changed_at").last()
    return last.scheme if last else DEFAULT_SCHEME


def fitting_classes(diagnosis: Diagnosis, scheme: str) -> list[str]:
    """The class that the diagnosis list gives, or those between which it leaves the expert to choose."""
    if listed := entry_of(diagnosis).class_in(scheme):
        return [listed]
    other = (diagnosis.mpath_2, diagnosis.mpath_1)[scheme == "2"]
    pairs = (pair if scheme == "1" else pair[::-1] for pair in PAIRS)
    return sorted({own for own, theirs in pairs if own and other and theirs == other})


@transaction.atomic
def save_opinion(user: User, case: Case, changes: dict[str, Any]) -> Opinion:
    """Fields that are not named keep their values, except that a new diagnosis or scheme brings its class."""
    opinion, _ = Opinion.objects.select_for_update().get_or_create(project=case.project, case=case, user=user)
    before = (opinion.diagnosis, opinion.scheme)
    for name, value in changes.items():
        setattr(opinion, name, value)
    diagnosis = opinion.diagnosis
    if diagnosis and diagnosis.project_id != case.project_id:
        raise UserError("That diagnosis is not on this project's list.")
    if diagnosis and diagnosis.melanocytic:
        opinion.scheme = opinion.scheme or usual_scheme(user)
        if "mpath_class" not in changes and before != (diagnosis, opinion.scheme):
            opinion.mpath_class = entry_of(diagnosis).class_in(opinion.scheme)
        if opinion.mpath_class not in ("", *NUMERALS[opinion.scheme]):
            raise UserError(f"{SCHEMES[opinion.scheme]} has no class {opinion.mpath_class}.")
    elif changes.get("mpath_class"):
        raise UserError("Only a melanocytic diagnosis has an MPATH-Dx class.")
    else:
        opinion.scheme = opinion.mpath_class = ""
    opinion.save()
    return opinion
