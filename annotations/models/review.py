from django.db import models

from slides.diagnoses.classes import SCHEMES
from slides.models import Case, Diagnosis
from workspace.models import Project, Record, User


class Finding(Record):
    """What an expert makes of a case. Any part may be missing."""

    class Confidence(models.IntegerChoices):
        LOW = 1
        MODERATE = 2
        HIGH = 3
        CERTAIN = 4

    diagnosis = models.ForeignKey(Diagnosis, models.RESTRICT, null=True, related_name="+")
    # Both are empty unless the diagnosis is melanocytic.
    scheme = models.CharField(max_length=1, choices=SCHEMES, blank=True)
    mpath_class = models.CharField(max_length=3, blank=True)
    confidence = models.PositiveSmallIntegerField(choices=Confidence, null=True)
    comment = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def class_title(self) -> str:
        """Such as "MPATH-Dx 2.0 class II", or empty."""
        return f"{SCHEMES[self.scheme]} class {self.mpath_class}" if self.mpath_class else ""


class Opinion(Finding):
    """An expert's own view, as against the case's reference diagnosis."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="opinions")
    case = models.ForeignKey(Case, models.CASCADE, related_name="opinions")
    user = models.ForeignKey(User, models.PROTECT, related_name="opinions")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "user"], name="one_opinion_per_expert")]


class Review(Record):
    """A case that has been given to experts to work on."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reviews")
    case = models.OneToOneField(Case, models.CASCADE, related_name="review")
    # Each expert sees only their own work until they have submitted it.
    independent = models.BooleanField(default=False)

    # The consensus, which ends an independent review.
    adjudicated_at = models.DateTimeField(null=True)
    adjudicator = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # For each slide's id, its last sequence number before the consensus changed it.
    sequences = models.JSONField(default=dict)
    # For each dispute's key, the id of the label that the adjudicator chose, or None for no label.
    rulings = models.JSONField(default=dict)


class Assignment(Record):
    class State(models.TextChoices):
        ASSIGNED = "assigned", "In progress"
        SUBMITTED = "submitted"
        RETURNED = "returned"
        APPROVED = "approved"
        # Kept only so that what they drew in an independent reading stays out of use.
        WITHDRAWN = "withdrawn"

    TO_DO = (State.ASSIGNED, State.RETURNED)

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments")
    review = models.ForeignKey(Review, models.CASCADE, related_name="assignments")
    user = models.ForeignKey(User, models.PROTECT, related_name="assignments")
    state = models.CharField(max_length=10, choices=State, default=State.ASSIGNED)
    # The first submission, which lifts the blinding for good.
    submitted_at = models.DateTimeField(null=True)
    # Who last approved or returned it, and why they returned it.
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)

    class Meta:
        ordering = ["user__username"]
        constraints = [models.UniqueConstraint(fields=["review", "user"], name="one_assignment_per_expert")]


class Submission(Finding):
    """An expert's work as they handed it in. It never changes."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="submissions")
    # For each slide's id, its last sequence number. Versions of shapes are immutable, so that is enough.
    sequences = models.JSONField()

    class Meta:
        ordering = ["created_at"]
