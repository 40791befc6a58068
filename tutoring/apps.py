from django.apps import AppConfig


class TutoringConfig(AppConfig):
    name = "tutoring"

    def ready(self) -> None:
        from tutoring.attempts import opens_to_trainee
        from workspace.access import register_grant
        from workspace.models import Role
        from workspace.pages.projects import register_landing_page

        register_grant(opens_to_trainee)
        register_landing_page("practice", Role.TRAINEE)
