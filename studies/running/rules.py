"""Where reader studies take hold in the apps below."""

from django.db.models import Exists, OuterRef
from django.db.models.signals import post_save, pre_save

from slides.blinding import cases_being_read, register_blinding
from slides.models import Slide
from slides.removing import register_objection
from slides.statuses import Status, register_status
from slides.tiles.layers import register_layer
from studies.running import aiding, blinding
from workspace.access import Action, register_grant, register_veto
from workspace.models import Membership, Role
from workspace.pages.projects import register_landing_page


def register_study_rules() -> None:
    register_grant(blinding.opens_to_reader)
    register_veto(blinding.shuts_other_ways_in)
    register_veto(blinding.would_unblind_expert)
    register_blinding(blinding.cases_kept_from)
    post_save.connect(blinding.note_insider, Membership)
    register_layer(aiding.PREFIX, Action.VIEW_AID, aiding.open_layer)
    register_landing_page("my-studies", Role.READER)

    cases_being_read.append(blinding.cases_in_open_studies)
    pre_save.connect(blinding.keep_slide_in_its_study, Slide)
    register_objection(blinding.use_in_study)
    being_read = Exists(blinding.cases_in_open_studies().filter(case=OuterRef("pk")))
    register_status(Status("study", "In an open study", 45, being_read))
