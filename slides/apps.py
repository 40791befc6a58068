from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_save


class SlidesConfig(AppConfig):
    name = "slides"

    def ready(self) -> None:
        from slides.diagnoses import add_starting_diagnoses
        from workspace.models import Project, Role
        from workspace.pages.projects import register_landing_page

        import_module("slides.uploads")
        post_save.connect(add_starting_diagnoses, sender=Project)
        register_landing_page("cases", Role.ADMIN, Role.EXPERT)
