"""The invitation link, and a reader's way into and out of a study."""

from collections import Counter
from collections.abc import Container
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Max
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from studies.models import Participant, Reading, Study, StudyCase
from studies.running import allocation, blinding
from studies.running.designing import locked
from workspace.errors import UserError
from workspace.models import Membership, Role, User

MAX_READERS = 2000
MAX_YEARS = 70
LINK_SPENT = "This link no longer works: the study has closed, or has a new link. Ask whoever invited you."
INSIDER = (
    "You cannot read in this study, because your role in the project shows or has shown you the references."
)


def _secret(study: Study) -> str:
    """Signed and not stored, so that it can be shown again and a copy of the database lets nobody in."""
    return salted_hmac("study link", f"{study.pk}:{study.link_number}", algorithm="sha256").hexdigest()[:32]


def link_path(study: Study) -> str:
    return reverse("join-study", args=[study.pk, _secret(study)])


def admits(study: Study, secret: str) -> bool:
    return study.state == "open" and constant_time_compare(secret, _secret(study))


def renew_link(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(link_number=F("link_number") + 1)
    study.refresh_from_db()


@transaction.atomic
def join(study: Study, user: User, **background: Any) -> Participant:
    """Record the user's consent, and plan all their readings. Joining again changes nothing."""
    study = locked(study, "open", LINK_SPENT)
    if known := study.participants.filter(user=user).first():
        return known
    if blinding.is_insider(user, study.project_id):
        raise UserError(INSIDER)
    number = (study.participants.aggregate(last=Max("number"))["last"] or 0) + 1
    if number > MAX_READERS:
        raise UserError(f"The study is full: it has {MAX_READERS:,} readers.")
    cases, seen = list(study.cases.only("study", "set_number", "category")), blinding.seen_cases(user, study)
    readable = Counter(case.set_number for case in cases if case.pk not in seen)
    if not readable:
        raise UserError("You cannot read in this study, because you have already met every case in it.")
    others = list(study.participants.filter(withdrawn_at=None).values_list("set_number", "level"))
    readers, kept_off = Counter(n for n, _ in others), Counter(c.set_number for c in cases if c.pk in seen)
    level = background.get("level", "")
    chosen = min(readable, key=lambda n: (readers[n], kept_off[n], others.count((n, level)), n))
    Membership.objects.get_or_create(project=study.project, user=user, defaults={"role": Role.READER})
    participant = study.participants.create(
        project=study.project,
        user=user,
        number=number,
        set_number=chosen,
        consented_at=timezone.now(),
        **background,
    )
    in_set = [case for case in cases if case.set_number == chosen]
    Reading.objects.bulk_create(planned_readings(participant, in_set, _turn(study, in_set), seen))
    return participant


def _halves(study: Study, in_set: list[StudyCase]) -> dict[StudyCase, int]:
    return allocation.deal({case: case.category for case in in_set}, 2, study.seed, "arms")


def _turn(study: Study, in_set: list[StudyCase]) -> int:
    """The order of arms that fewer of the set's readers have. Counting readers fails once one withdraws."""
    half_of = {case.pk: half for case, half in _halves(study, in_set).items()}
    aided = study.readings.filter(aided=True, participant__withdrawn_at=None, study_case__in=half_of)
    turns = {
        reader: (half_of[case] - 1 - round_number) % 2
        for reader, case, round_number in aided.values_list("participant", "study_case", "round")
    }
    return min((0, 1), key=[*turns.values()].count)


def planned_readings(
    participant: Participant, in_set: list[StudyCase], turn: int, kept_off: Container[UUID] = ()
) -> list[Reading]:
    """With a model, half of each category is aided in each round. An odd `turn` has them swapped."""
    study, readings = participant.study, []
    halves = _halves(study, in_set)
    for round_number in range(1, study.rounds + 1):
        order = allocation.shuffled(in_set, study.seed, "order", participant.number, round_number)
        aided_half = (turn + round_number) % 2 + 1 if study.design == Study.Design.AIDED else None
        readings += [
            Reading(
                project_id=study.project_id,
                study=study,
                participant=participant,
                study_case=case,
                round=round_number,
                position=position,
                aided=halves[case] == aided_half,
            )
            for position, case in enumerate((case for case in order if case.pk not in kept_off), 1)
        ]
    return readings


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """What they submitted is kept, and left out of every result."""
    Study.objects.select_for_update().get(pk=participant.study_id)
    Participant.objects.filter(pk=participant.pk, withdrawn_at=None).update(withdrawn_at=timezone.now())
    blinding.drop_unsubmitted(participant.readings.all())
