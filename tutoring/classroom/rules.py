"""How classes enter the access rule and the studies' record of who has seen what."""

from studies.running.blinding import register_exposure
from tutoring.classroom.admission import opened_by_class, shuts_other_classes
from tutoring.sight import register_opening
from workspace.access import register_veto


def register() -> None:
    register_opening(opened_by_class)
    register_veto(shuts_other_classes)
    register_exposure(lambda user: user.attendances.values("case"))
