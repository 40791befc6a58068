from django.db import models

from annotations.models.shapes import Label
from slides.models import Slide
from workspace.models import Record, User


class Completeness(Record):
    """Someone's word that everything of a label's kind on a slide is marked. Ask `completeness.py`."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="completeness")
    label = models.ForeignKey(Label, models.CASCADE, related_name="completeness")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # How many marks that was.
    marks = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["slide", "label"], name="one_completeness_per_label")]
