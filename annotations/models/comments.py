from django.db import models

from slides.models import Slide
from workspace.models import Project, Record, User


class Comment(Record):
    """One entry in a shape's thread. The client makes its id, so that sending it twice is harmless."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="comments")
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="comments")
    # A shape's uid. It is no foreign key: a comment may arrive before the shape that was drawn offline.
    shape = models.UUIDField()
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField(blank=True)
    # A thread is closed while its last entry resolves it.
    resolves = models.BooleanField(default=False)

    class Meta:
        ordering = ["created_at"]
