from pathlib import Path

from django.conf import settings as site
from django.db import models

from inference.masks import MASK_FILE
from slides.models import Slide
from workspace.models import Job, Project, Record, User


class Length(models.TextChoices):
    QUICK = "quick"
    STANDARD = "standard"
    THOROUGH = "thorough"


class ModelVersion(Record):
    """A trained model and all that made it. Only `current` ever changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="model_versions")
    kind = models.CharField(max_length=30)
    number = models.PositiveIntegerField()
    current = models.BooleanField(default=False)
    trained_by = models.ForeignKey(User, models.SET_NULL, null=True)
    # A `kinds.base.Settings`: length, steps, seed, encoder, stain, and the kind's own `choices`.
    settings = models.JSONField()
    # A list of `kinds.base.Category`, in the order of the model's outputs.
    classes = models.JSONField()
    # For each slide: its patient, split and scale, and the ids and versions of what it taught.
    training_set = models.JSONField()
    # For each split, its numbers of slides and patients.
    splits = models.JSONField()
    # A `judging.Score` for "validation", "test" and "previous", where there is one.
    scores = models.JSONField()
    # Sentences on whether it was promoted, and on what was left out.
    verdict = models.TextField()
    notes = models.JSONField()
    synthetic = models.BooleanField()
    training_seconds = models.FloatField()
    # For each curve's name, its steps and values as pairs.
    curves = models.JSONField(default=dict)
    # The ids of the versions whose weights or predictions went into it.
    upstream = models.JSONField(default=list)
    # Whether it was trained at another installation, which is then where its scores are from.
    imported = models.BooleanField(default=False)

    class Meta:
        ordering = ["kind", "-number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "kind", "number"], name="version_number_per_kind"),
            models.UniqueConstraint(
                fields=["project", "kind"], condition=models.Q(current=True), name="one_current_version"
            ),
        ]

    @property
    def folder(self) -> Path:
        return Path(site.HOME, "models", str(self.pk))


class BatchSlide(models.Model):
    """One of the many slides that a version was asked to predict. It gets its job when its turn is near."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="batch")
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="batch_entries")
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    job = models.OneToOneField(Job, models.CASCADE, null=True)


class AutoTraining(Record):
    """While this row exists, the kind is retrained after new examples."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="auto_trainings")
    kind = models.CharField(max_length=30)
    # Values of `Kind.revision`: the last that was acted on, and the last that was seen.
    handled = models.TextField()
    seen = models.TextField()
    changed_at = models.DateTimeField()
    # Why the last training could not start.
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "kind"], name="auto_training_per_kind")]


class Prediction(Record):
    """What one version made of one slide. It is never a mark, and trains nothing."""

    slide = models.ForeignKey(Slide, models.CASCADE, related_name="predictions")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="predictions")
    # The slide's scale at the time. Once that is corrected, the slide has to be predicted again.
    mpp_x = models.FloatField()
    mpp_y = models.FloatField()
    # The same goes for its slices, which are all that a prediction covers.
    slices_version = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["slide", "version", "mpp_x", "mpp_y", "slices_version"], name="one_prediction"
            )
        ]

    @property
    def folder(self) -> Path:
        return Path(site.HOME, "predictions", str(self.pk))

    @property
    def mask_path(self) -> Path:
        return self.folder / MASK_FILE


class Call(models.Model):
    """As much of a diagnosis model's finding as sorting and searching need without opening its file."""

    prediction = models.OneToOneField(Prediction, models.CASCADE, related_name="call")
    # Among all four classes, mildest first: the place of the one called, and the mean place by probability.
    rank = models.PositiveSmallIntegerField()
    severity = models.FloatField()
    probability = models.FloatField()
    close_call = models.BooleanField()
    unlike_training = models.BooleanField()
    embedding = models.BinaryField()  # float16


class Experiment(Record):
    """Many trainings of the diagnosis model on the same cases, which leave scores and no version."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="experiments")
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    # A `kinds.base.Settings`, of which each run changes the seed and some choices.
    settings = models.JSONField()
    # The ids of its slides, and as on `ModelVersion`, their numbers in each split.
    slides = models.JSONField()
    splits = models.JSONField()
    synthetic = models.BooleanField()
    # A digest of what the first run learned from and was scored on. The others must find the same.
    basis = models.CharField(max_length=64, blank=True)
    # Why it was ended early.
    stopped = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]


class ExperimentRun(models.Model):
    """It gets its job when its turn is near."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="runs")
    architecture = models.CharField(max_length=20)
    masks = models.JSONField()
    scales = models.JSONField()
    seed = models.PositiveIntegerField()
    # As on `ModelVersion`. Fixed at the start, since another version may become current meanwhile.
    upstream = models.JSONField()
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    started = models.BooleanField(default=False)
    # An `experiments.tables.Outcome` for "validation" and for "test".
    scores = models.JSONField(null=True)
