import secrets

from django.db import models

from slides.models import Case
from studies.models.tracks import Track
from studies.schemes import ORDERS, Scheme
from workspace.models import Project, Record, User


def new_seed() -> int:
    return secrets.randbelow(10**6)


class Study(Record):
    class Design(models.TextChoices):
        SINGLE = "single", "One round"
        REPEAT = "repeat", "Two rounds, to measure repeatability"
        AIDED = "aided", "Two rounds, with and without a model, to measure whether it helps"

    class Origin(models.TextChoices):
        RUN = "run"
        IMPORTED = "imported"
        SIMULATED = "simulated"

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    owner = models.ForeignKey(User, models.SET_NULL, null=True)
    title = models.CharField(max_length=200)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.RUN)
    # What readers agree to.
    consent = models.TextField(blank=True)
    scheme = models.CharField(max_length=10, choices=Scheme.choices, default=Scheme.DIAGNOSIS.value)
    design = models.CharField(max_length=10, choices=Design, default=Design.SINGLE)
    washout_days = models.PositiveSmallIntegerField(default=14)
    # The model version of the aided arm, as `slides.aids` knows it.
    aid = models.UUIDField(null=True, blank=True)
    aid_name = models.CharField(max_length=200, blank=True)
    set_count = models.PositiveSmallIntegerField(default=1)
    seed = models.PositiveIntegerField(default=new_seed)
    needs_roi = models.BooleanField(default=True)
    # Each is {"text": ..., "choices": [...], "required": ...}. With no choices, the answer is free text.
    questions = models.JSONField(default=list, blank=True)
    # What readers choose from, frozen at opening. Each is {"name", "category", "melanocytic"}.
    diagnoses = models.JSONField(default=list, blank=True)
    # The invitation link is signed from this, so a new number retires it.
    link_number = models.PositiveIntegerField(default=1)
    opened_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    @property
    def state(self) -> str:
        return "closed" if self.closed_at else "open" if self.opened_at else "draft"

    @property
    def simulated(self) -> bool:
        return self.origin == Study.Origin.SIMULATED

    @property
    def rounds(self) -> int:
        return 1 if self.design == Study.Design.SINGLE else 2

    @property
    def order(self) -> tuple[str, ...]:
        """The categories from least to most severe. Empty for names, and some categories stand outside it."""
        return ORDERS[Scheme(self.scheme)]


class StudyCase(Record):
    """A case in a study, with its reference as it stood at the opening."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="study_cases")
    study = models.ForeignKey(Study, models.CASCADE, related_name="cases")
    # An imported or simulated case may have no case in the project.
    case = models.ForeignKey(Case, models.RESTRICT, null=True, related_name="study_cases")
    number = models.PositiveIntegerField()
    # What an imported study called it.
    code = models.CharField(max_length=255, blank=True)
    set_number = models.PositiveSmallIntegerField(default=1)
    reference = models.CharField(max_length=200, blank=True)
    # What a reading must equal to be correct: the reference's name or class, by the study's scheme.
    category = models.CharField(max_length=200, blank=True)
    # The ids of the slides that readers see, in order.
    slides = models.JSONField(default=list)
    # GeoJSON geometries by slide id, or by "" where there is no slide.
    rois = models.JSONField(default=dict)

    class Meta:
        ordering = ["number"]
        verbose_name_plural = "places in reader studies"
        constraints = [models.UniqueConstraint(fields=["study", "case"], name="case_once_per_study")]

    def __str__(self) -> str:
        return f"C{self.number:03}"


class Participant(Record):
    """A reader in one study. Results know them by number alone."""

    class Level(models.TextChoices):
        EXPERT = "expert", "Qualified pathologist"
        TRAINEE = "trainee", "In training"

    project = models.ForeignKey(Project, models.CASCADE, related_name="participants")
    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    # Imported and simulated readers have no account.
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="participations")
    number = models.PositiveIntegerField()
    # What an imported study called them.
    code = models.CharField(max_length=255, blank=True)
    set_number = models.PositiveSmallIntegerField(default=1)
    consented_at = models.DateTimeField(null=True)
    withdrawn_at = models.DateTimeField(null=True)
    years = models.FloatField("years of experience", null=True)
    certified = models.BooleanField(null=True)
    level = models.CharField(max_length=10, choices=Level, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="reader_once_per_study"),
            models.UniqueConstraint(fields=["study", "number"], name="reader_number_per_study"),
        ]

    def __str__(self) -> str:
        return f"R{self.number:02}"


class Reading(Record):
    """One reader's work on one case in one round: planned, then a draft, then submitted and final."""

    class Confidence(models.IntegerChoices):
        GUESSING = 1
        UNSURE = 2
        FAIRLY_SURE = 3, "Fairly sure"
        CERTAIN = 4

    project = models.ForeignKey(Project, models.CASCADE, related_name="study_readings")
    study = models.ForeignKey(Study, models.CASCADE, related_name="readings")
    participant = models.ForeignKey(Participant, models.CASCADE, related_name="readings")
    study_case = models.ForeignKey(StudyCase, models.CASCADE, related_name="readings")
    round = models.PositiveSmallIntegerField(default=1)
    # Its place in the round, from 1: the only number by which the reader knows the case.
    position = models.PositiveIntegerField(default=1)
    aided = models.BooleanField(default=False)
    track = models.OneToOneField(Track, models.RESTRICT, null=True, related_name="reading")
    started_at = models.DateTimeField(null=True)
    submitted_at = models.DateTimeField(null=True)

    diagnosis = models.CharField(max_length=200, blank=True)
    # As on `StudyCase`.
    category = models.CharField(max_length=200, blank=True)
    rois = models.JSONField(default=dict)
    confidence = models.PositiveSmallIntegerField(choices=Confidence, null=True)
    # A text for each of the study's questions, in their order.
    answers = models.JSONField(default=list)

    class Meta:
        ordering = ["round", "position"]
        constraints = [
            models.UniqueConstraint(fields=["participant", "study_case", "round"], name="one_reading_a_round")
        ]

    def __str__(self) -> str:
        return f"Case {self.position}"

    @property
    def user_id(self) -> int | None:
        return self.participant.user_id


class Insider(models.Model):
    """Someone whose role has shown them a project's references. It outlasts the role."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="insiders")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="insider_once")]
