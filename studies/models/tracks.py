import numpy as np
from django.db import models

from slides.models import Case, Slide
from studies.viewing import VIEW, Event, Floats, Views
from workspace.models import Project, Record, User


class Track(Record):
    """One person's viewing of one case. An attempt or a reading points to it, unless it is ordinary."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tracks")
    # Imported viewing may have no case, account or slide here, and simulated viewing has no account.
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="tracks")
    user = models.ForeignKey(User, models.PROTECT, null=True)
    # The microns per pixel of events that have no slide.
    mpp = models.FloatField(null=True)
    # Made in the workbench, outside any study or course.
    ordinary = models.BooleanField(default=False)
    # When the answer was given. Nothing after it counts.
    closed_at = models.DateTimeField(null=True)
    # The reference ROIs that it is measured against: lists of GeoJSON geometries, by slide id or "".
    rois = models.JSONField(default=dict)
    event_count = models.PositiveIntegerField(default=0)

    # Whether events have arrived since its views and measures were derived. Never so once it is closed.
    stale = models.BooleanField(default=False)
    view_count = models.PositiveIntegerField(default=0)
    # The fields of `measures.Measures`.
    total_seconds = models.FloatField(null=True)
    mean_zoom = models.FloatField(null=True)
    max_zoom = models.FloatField(null=True)
    zoom_variance = models.FloatField(null=True)
    roi_percent = models.FloatField(null=True)
    magnification_percent = models.FloatField(null=True)
    scanning_percent = models.FloatField(null=True)
    strict_roi_percent = models.FloatField(null=True)


class EventBatch(Record):
    """Raw viewport events, from which all else is derived. The client makes the id, so none arrives twice."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="batches")
    slide = models.ForeignKey(Slide, models.CASCADE, null=True)
    # Names one opening of the slide.
    visit = models.BigIntegerField()
    # The server's time, in milliseconds, at its first event. It puts visits in order.
    began = models.FloatField(default=0)
    # Rows of `viewing.Event`, as little-endian doubles.
    packed = models.BinaryField(default=b"")

    @property
    def events(self) -> Floats:
        return np.frombuffer(self.packed, "<f8").reshape(-1, len(Event._fields))


class SlideViewing(models.Model):
    """The views that a track holds of one slide. They are derived, and replaced when its events change."""

    track = models.ForeignKey(Track, models.CASCADE, related_name="viewings")
    slide = models.ForeignKey(Slide, models.CASCADE, null=True, related_name="viewings")
    # The scale that the track's measures used, or 0 if there was none.
    mpp = models.FloatField()
    packed = models.BinaryField()

    @property
    def views(self) -> Views:
        return np.frombuffer(self.packed, VIEW)


class OrdinaryTracking(models.Model):
    """Exists while a project records viewing in the workbench."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
