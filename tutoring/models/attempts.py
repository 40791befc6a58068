from django.db import models

from slides.models import Case, Diagnosis
from studies.models import Track
from tutoring.models.exercises import Exercise, Finding
from workspace.models import Project, Record, User


class Attempt(Record):
    class Confidence(models.IntegerChoices):
        GUESSING = 1
        UNSURE = 2
        FAIRLY_SURE = 3, "Fairly sure"
        CERTAIN = 4

    class Error(models.TextChoices):
        SEARCH = "search"
        RECOGNITION = "recognition"
        INTERPRETATION = "interpretation"
        UNKNOWN = "unknown", "Cannot tell"

    project = models.ForeignKey(Project, models.CASCADE, related_name="attempts")
    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="attempts")
    user = models.ForeignKey(User, models.PROTECT, related_name="attempts")
    track = models.OneToOneField(Track, models.RESTRICT)
    # A teacher's own try. Never counted.
    preview = models.BooleanField(default=False)

    # An `answers.Answer` that is not final yet, and the server's time in milliseconds when it was made.
    draft = models.JSONField(default=dict)
    drafted = models.FloatField(default=0)

    answered_at = models.DateTimeField(null=True)
    # None also in an exam that ended with no diagnosis chosen.
    answer = models.ForeignKey(Diagnosis, models.RESTRICT, null=True, related_name="+")
    confidence = models.PositiveSmallIntegerField(choices=Confidence, null=True)
    findings = models.ManyToManyField(Finding, related_name="attempts")
    differential = models.ManyToManyField(Diagnosis, related_name="+")
    # By question id.
    answers = models.JSONField(default=dict)
    # Each hint that was given: "need", "level", "text", "asked", and the "seconds" of viewing before it.
    hints = models.JSONField(default=list)
    # Whether a hint has opened the tissue overlay.
    tissue_shown = models.BooleanField(default=False)

    # The reference when the answer was given, so that a later change does not rewrite a result.
    reference = models.ForeignKey(Diagnosis, models.RESTRICT, null=True, related_name="+")
    # From 0 to 1: what the diagnosis earned, and what the whole case did.
    credit = models.FloatField(null=True)
    score = models.FloatField(null=True)
    # Empty when the diagnosis was right.
    error = models.CharField(max_length=20, choices=Error, blank=True)
    # Why it was judged so, in words for the trainee.
    reasons = models.TextField(blank=True)
    # The key findings of the time, by whether they were ticked.
    findings_seen = models.ManyToManyField(Finding, related_name="+")
    findings_missed = models.ManyToManyField(Finding, related_name="+")
    # A `scoring.Mark` and its "points", by question id.
    marks = models.JSONField(default=dict)
    look_alike = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["created_at"]

    @property
    def correct(self) -> bool | None:
        """An alternative with full credit is as good as the reference."""
        return self.credit == 1 if self.answered_at else None
