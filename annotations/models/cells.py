from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import models

from slides.models import Slide
from workspace.models import Record, User


class CellSet(Record):
    """Cells that a program found or made up. It never changes, and it never trains a model."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="cell_sets")
    # Who brought it. None for a model's own and for the command line.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=200)
    # The program, model or file that it came from.
    source = models.CharField(max_length=200, blank=True)
    # Otherwise it is a prediction.
    synthetic = models.BooleanField(default=False)
    # Each has a name, a colour and a count. The file refers to them by position.
    classes = models.JSONField()
    mean_radius = models.FloatField(null=True)

    class Meta:
        ordering = ["-created_at"]

    @property
    def project_id(self) -> UUID:
        return self.slide.project_id

    @property
    def path(self) -> Path:
        return Path(settings.HOME, "cells", f"{self.pk}.sqlite3")
