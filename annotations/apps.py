from django.apps import AppConfig
from django.db.models.signals import post_save


class AnnotationsConfig(AppConfig):
    name = "annotations"

    def ready(self) -> None:
        from annotations.labels import add_skin_labels
        from workspace.models import Project

        post_save.connect(add_skin_labels, sender=Project)
