from django.apps import AppConfig
from django.db.models import Exists, OuterRef


class TutoringConfig(AppConfig):
    name = "tutoring"

    def ready(self) -> None:
        from slides.statuses import Status, register_status
        from slides.tiles.layers import register_layer
        from studies.running.blinding import register_exposure
        from studies.sources import register_source
        from tutoring import exams, tissue
        from tutoring.access import opens_to_trainee, shuts_to_trainee, would_unblind
        from tutoring.classroom import rules as classroom_rules
        from tutoring.models import Exercise
        from tutoring.sittings import of_attempts
        from workspace.access import Action, register_grant, register_veto
        from workspace.jobs.recovery import chores
        from workspace.models import Role
        from workspace.pages.projects import register_landing_page

        register_layer(tissue.PREFIX, Action.VIEW_TISSUE, tissue.open_layer)
        register_grant(opens_to_trainee)
        register_veto(shuts_to_trainee)
        register_veto(would_unblind)
        register_exposure(lambda user: user.attempts.values("exercise__case"))
        register_exposure(lambda user: user.showings.values("case"))
        classroom_rules.register()
        register_source(of_attempts)
        chores.append(exams.settle)
        register_landing_page("practice", Role.TRAINEE)
        offered = Exercise.objects.filter(case=OuterRef("pk"), withdrawn=False, case__diagnosis__isnull=False)
        register_status(Status("open", "Open to trainees", 40, Exists(offered)))
