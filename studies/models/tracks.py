from django.db import models

from slides.models import Case, Slide
from workspace.models import Project, Record, User


class Track(Record):
    """One person's viewing of one case. An attempt or a reading points to it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tracks")
    # Imported viewing may have no case, account or slide here, and simulated viewing has no account.
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="tracks")
    user = models.ForeignKey(User, models.PROTECT, null=True)


class EventBatch(Record):
    """Raw viewport events, from which all else is derived. The client makes the id, so none arrives twice."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="batches")
    slide = models.ForeignKey(Slide, models.CASCADE, null=True)
    # When the page was opened, in milliseconds by the reader's clock. It only names and orders visits.
    visit = models.BigIntegerField()
    # Rows of `viewing.Event`.
    events = models.JSONField()
