from collections.abc import Sequence
from pathlib import Path

import shapely
from django.conf import settings
from django.db import models
from shapely.geometry.base import BaseGeometry

from slides.sort_keys import SortKeyField
from slides.statuses import Status
from workspace.models import Job, Project, Record, User

H_AND_E = "H&E"


class Split(models.TextChoices):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Patient(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="patients")
    code = models.CharField(max_length=255)
    sort_key = SortKeyField(default="", editable=False)
    # Empty until `splits.place_patients` sets it, once.
    split = models.CharField(max_length=10, choices=Split, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="patient_code_per_project")]

    def __str__(self) -> str:
        return self.code


class Diagnosis(Record):
    """A name on the project's list. Only melanocytic diagnoses have MPATH-Dx classes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="diagnoses")
    name = models.CharField(max_length=200)
    synonyms = models.JSONField(default=list, blank=True)
    melanocytic = models.BooleanField(default=False)
    # One field for each scheme, since the same numeral means different things in the two.
    mpath_1 = models.CharField("MPATH-Dx 1 class", max_length=3, blank=True)
    mpath_2 = models.CharField("MPATH-Dx 2.0 class", max_length=3, blank=True)

    class Meta:
        ordering = ["-melanocytic", "mpath_1", "name"]
        verbose_name_plural = "diagnoses"
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="diagnosis_name_per_project")]

    def __str__(self) -> str:
        return self.name


class Case(Record):
    """One specimen."""

    class Sex(models.TextChoices):
        FEMALE = "female"
        MALE = "male"
        OTHER = "other"

    project = models.ForeignKey(Project, models.CASCADE, related_name="cases")
    patient = models.ForeignKey(Patient, models.RESTRICT, related_name="cases")
    name = models.CharField(max_length=255)
    sort_key = SortKeyField(default="", editable=False)
    site = models.CharField(max_length=200, blank=True)
    procedure = models.CharField(max_length=200, blank=True)
    age = models.PositiveSmallIntegerField(null=True, blank=True)
    sex = models.CharField(max_length=10, choices=Sex, blank=True)
    diagnosis = models.ForeignKey(Diagnosis, models.RESTRICT, null=True, blank=True, related_name="cases")

    # Set by `searching.described`.
    statuses: Sequence[Status] = ()
    # Set by `blinding.withhold_findings`.
    blinded = False
    # An `aids.CaseCall`, set by `searching.add_calls`.
    call: object = None

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "sort_key", "name", "id", "site", "diagnosis", "patient"],
                name="case_list_order",
            )
        ]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="case_name_per_project")]

    def __str__(self) -> str:
        return self.name


class Slide(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="slides")
    case = models.ForeignKey(Case, models.RESTRICT, related_name="slides")
    name = models.CharField(max_length=255)
    block = models.CharField(max_length=50, blank=True)
    level = models.CharField(max_length=50, blank=True)
    stain = models.CharField(max_length=50, default=H_AND_E)
    synthetic = models.BooleanField(default=False)

    # Absolute for a file registered in place. Otherwise relative to the home, so that it can move.
    source = models.TextField()
    fingerprint = models.CharField(max_length=64)
    format = models.CharField(max_length=50)
    has_own_pyramid = models.BooleanField(default=False)
    ready = models.BooleanField(default=False)

    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    # The scanned part of the plane, as [x, y, width, height].
    bounds = models.JSONField()
    mpp_x = models.FloatField(null=True)
    mpp_y = models.FloatField(null=True)
    # Whether someone set the scale after the slide was added.
    scale_entered = models.BooleanField(default=False)
    # The id of the latest `SliceCorrection`, or 0 for the slices as they were found.
    slices_version = models.PositiveBigIntegerField(default=0)

    # Set by `preparation.note_failures`.
    failure = ""

    class Meta:
        # With the case in them, the case list's filters need not read the table.
        indexes = [
            models.Index(fields=["project", "name", "case"]),
            models.Index(fields=["project", "stain", "case"]),
            models.Index(fields=["project", "mpp_x", "case"]),
            models.Index(fields=["project", "source"]),
            models.Index(fields=["case", "id"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def mpp(self) -> tuple[float, float] | None:
        """Microns per pixel along x and y, or None on an uncalibrated slide."""
        return (self.mpp_x, self.mpp_y) if self.mpp_x and self.mpp_y else None

    @property
    def source_path(self) -> Path:
        return Path(settings.HOME, self.source)

    @property
    def pyramid_path(self) -> Path:
        return Path(settings.HOME, "pyramids", f"{self.pk}.tif")

    @property
    def thumbnail_path(self) -> Path:
        return Path(settings.HOME, "cache", "thumbnails", f"{self.pk}.jpeg")

    @property
    def image_path(self) -> Path:
        """The file to read pixels from."""
        return self.pyramid_path if self.has_own_pyramid else self.source_path

    @property
    def dzi_url(self) -> str:
        return f"/tiles/{self.pk}/image.dzi"

    @property
    def thumbnail_url(self) -> str:
        return f"/tiles/{self.pk}/thumbnail.jpeg"


class Slice(models.Model):
    """One piece of tissue on a slide."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="slices")
    number = models.PositiveIntegerField()
    geometry = models.JSONField()

    class Meta:
        ordering = ["number"]

    @property
    def outline(self) -> BaseGeometry:
        return shapely.geometry.shape(self.geometry)


class SliceCorrection(models.Model):
    """Keeps what a correction replaced, so that it can be undone."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="slice_corrections")
    author = models.ForeignKey(User, models.SET_NULL, null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # The geometries of the slices, in order.
    before = models.JSONField()


class Upload(Record):
    """A file on its way in. How much has arrived is the size of the file on disk."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, models.CASCADE)
    # The files of one multi-file slide share a batch, and with it a folder.
    batch = models.UUIDField(db_index=True)
    path = models.TextField()
    size = models.PositiveBigIntegerField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True)
