import shapely
from django.db import models
from shapely.geometry.base import BaseGeometry

from slides.models import Slide
from workspace.models import Project, Record, User


class Label(Record):
    class Kind(models.TextChoices):
        AREA = "area"
        POINT = "point"

    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    # The papers' abbreviation, by which models know the built-in labels. Empty on a project's own.
    code = models.CharField(max_length=20, blank=True)
    name = models.CharField(max_length=100)
    colour = models.CharField(max_length=7)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.AREA)
    # A mark also counts as its label's parent: a dermal nest is dermis.
    parent = models.ForeignKey("self", models.RESTRICT, null=True, blank=True, related_name="children")
    position = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["position", "name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="label_name_per_project")]

    def __str__(self) -> str:
        return self.name


class Operation(Record):
    """One edit of a slide's shapes. The client makes its id, so that sending it twice is harmless."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="operations")
    # None for an import on the command line.
    author = models.ForeignKey(User, models.PROTECT, null=True)
    # Counts up on each slide. None while a bulk edit is still being written, which hides its shapes.
    sequence = models.PositiveIntegerField(null=True)
    # For an operation that counting its shapes would not explain, such as a restore.
    summary = models.TextField(blank=True)
    conflicts = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slide", "sequence"], name="one_operation_per_sequence")
        ]


# Lowest first. Where marks overlap, the screen, training, agreement and exports all go by this.
STACKING = ("stack", "uid")


class Shape(models.Model):
    """One version of a shape. An edit adds a row and never rewrites one, so the table is its own history."""

    class Kind(models.TextChoices):
        MARK = "mark"
        ROI = "roi"
        ARROW = "arrow"
        RULER = "ruler"
        BRESLOW = "breslow"
        MARGIN = "margin"

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="shapes", db_index=False)
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="shapes")
    # Who first drew it. The operation's author made this version.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # What the versions of one shape have in common.
    uid = models.UUIDField()
    version = models.PositiveIntegerField(default=1)
    latest = models.BooleanField(default=True)
    deleted = models.BooleanField(default=False)
    # The shape that this one split from when two edits of it conflicted.
    forked_from = models.UUIDField(null=True)
    # Its place in the order in which shapes were first drawn. Its versions, copies and pieces share it.
    stack = models.BigIntegerField(default=0)

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.MARK)
    label = models.ForeignKey(Label, models.RESTRICT, null=True, related_name="shapes")
    # Valid GeoJSON, in full-resolution pixels.
    geometry = models.JSONField()
    note = models.TextField(blank=True)
    # What the kind needs besides, such as which margin was measured. Under "origin", the model that a
    # mark began from.
    details = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["slide", "uid", "version"], name="one_row_per_version")
        ]

    @property
    def outline(self) -> BaseGeometry:
        return shapely.geometry.shape(self.geometry)
