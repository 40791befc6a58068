from django.apps import AppConfig
from django.db.models.signals import pre_delete


class StudiesConfig(AppConfig):
    name = "studies"

    def ready(self) -> None:
        from annotations.additions import workbench_additions
        from slides.aids import objections_to_deleting
        from slides.models import Slide
        from slides.removing import register_derived, register_objection
        from studies.importing import job  # noqa: F401 (it registers itself)
        from studies.models import EventBatch, SlideViewing, Track
        from studies.ordinary import answered_on, forget_viewing, workbench_addition
        from studies.running.aiding import study_aided_by
        from studies.running.rules import register_study_rules

        register_study_rules()
        workbench_additions.append(workbench_addition)
        for model in (Track, EventBatch, SlideViewing):
            register_derived(model)
        register_objection(answered_on)
        objections_to_deleting.append(study_aided_by)
        pre_delete.connect(forget_viewing, Slide)
