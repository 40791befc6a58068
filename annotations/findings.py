"""Ulceration and the other statements about a case. Each expert's is kept, and the latest one counts."""

from dataclasses import dataclass

from django.db import transaction

from annotations.blinding import is_blinded
from annotations.models import Statement
from slides.models import Case, Slide
from workspace import events
from workspace.models import User

Name = Statement.Name

CHOICES: dict[str, dict[str, str]] = {
    Name.ULCERATION: {"present": "present", "absent": "absent"},
    Name.NO_THICKNESS: {"in_situ": "in situ only", "not_assessable": "not assessable"},
    Name.TUMOUR_OUTLINED: {"yes": "yes"},
    Name.NO_MITOSES: {"yes": "yes"},
}


@dataclass(frozen=True)
class Stated:
    value: str | None = None
    by: str | None = None
    # What other experts stated otherwise, by their names.
    dissent: tuple[tuple[str, str], ...] = ()


def statements_seen_by(user: User, case: Case) -> dict[str, Stated]:
    rows = case.findings.select_related("user").order_by("-stated_at", "-id")
    seen = list(rows.filter(user=user) if is_blinded(user, case.pk) else rows)
    statements = dict.fromkeys(CHOICES, Stated())
    for name, wording in CHOICES.items():
        if named := [row for row in seen if row.name == name]:
            latest = named[0]
            others = [row for row in named if row.value not in ("", latest.value)]
            statements[name] = Stated(
                latest.value or None,
                latest.user.username if latest.value else None,
                tuple((row.user.username, wording[row.value]) for row in others),
            )
    return statements


@transaction.atomic
def state(user: User, case: Case, values: dict[str, str | None]) -> None:
    for name, value in values.items():
        case.findings.update_or_create(user=user, name=name, defaults={"value": value or ""})
    # It carries no value: each client asks for what its user may see.
    for slide in case.slides.values_list("pk", flat=True):
        events.publish(events.group_of(Slide, slide), {"type": "findings"})
