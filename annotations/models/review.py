from django.db import models

from slides.models import Case
from workspace.models import Project, Record, User


class Review(Record):
    """A case that has been given to experts to work on."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reviews")
    case = models.OneToOneField(Case, models.CASCADE, related_name="review")
    # Each expert sees only their own work until they have submitted it.
    independent = models.BooleanField(default=False)


class Assignment(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments")
    review = models.ForeignKey(Review, models.CASCADE, related_name="assignments")
    user = models.ForeignKey(User, models.PROTECT, related_name="assignments")
    submitted_at = models.DateTimeField(null=True)
