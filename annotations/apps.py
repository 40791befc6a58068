from django.apps import AppConfig
from django.db.models import Exists, OuterRef
from django.db.models.signals import post_delete, post_save


class AnnotationsConfig(AppConfig):
    name = "annotations"

    def ready(self) -> None:
        from annotations import exporting, importing  # noqa: F401 (they register their jobs)
        from annotations.cells import remove_file
        from annotations.labels import add_skin_labels
        from annotations.review_rules import register_review_rules
        from annotations.shapes import standing_shapes
        from slides.statuses import Status, register_status
        from workspace.models import Project

        post_save.connect(add_skin_labels, sender=Project)
        register_review_rules()
        post_delete.connect(remove_file, sender=self.get_model("CellSet"))
        marked = Exists(standing_shapes().filter(slide__case=OuterRef("pk")))
        register_status(Status("unmarked", "No marks yet", 10, ~marked, done=False))
        register_status(Status("marked", "Marked", 11, marked))
