"""Where review and blinding take hold in the apps below."""

from django.db.models.signals import post_delete, post_save, pre_save

from annotations import blinding, reviewing
from annotations.models import Operation
from slides.blinding import cases_being_read, register_blinding
from slides.models import Slide
from slides.statuses import register_status
from workspace.access import register_veto
from workspace.models import Membership


def register_review_rules() -> None:
    register_blinding(lambda user: blinding.blinding_assignments(user).values("review__case"))
    cases_being_read.append(lambda: blinding.open_readings().values("case"))
    register_veto(blinding.hides_predictions)
    pre_save.connect(blinding.keep_readings_apart, Operation)
    pre_save.connect(blinding.keep_slide_in_its_reading, Slide)
    for signal in (post_save, post_delete):
        signal.connect(reviewing.release_former_expert, Membership)
    for status in reviewing.review_statuses():
        register_status(status)
