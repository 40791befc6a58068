from django.db import models
from django.utils import timezone

from slides.models import Case, Slide
from tutoring.models.courses import Course
from workspace.models import Project, Record, User


class Classroom(Record):
    """A live class, open to those who can take its course."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="classrooms")
    course = models.ForeignKey(Course, models.CASCADE, related_name="classrooms")
    # Who leads it.
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    slide = models.ForeignKey(Slide, models.SET_NULL, null=True, related_name="+")
    # The question on the screen.
    poll = models.ForeignKey("Poll", models.SET_NULL, null=True, related_name="+")
    # A class that nobody ends must not keep its case open for ever. Ending it brings this forward.
    ends_at = models.DateTimeField()

    class Meta:
        ordering = ["created_at"]

    @property
    def running(self) -> bool:
        return timezone.now() < self.ends_at


class Poll(Record):
    """A question to a class. Its answers count towards no mark."""

    class Asks(models.TextChoices):
        POINT = "point", "Point to it"
        DIAGNOSIS = "diagnosis", "What is the diagnosis?"
        FINDING = "finding", "What is this?"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    classroom = models.ForeignKey(Classroom, models.CASCADE, related_name="polls")
    slide = models.ForeignKey(Slide, models.CASCADE, related_name="+")
    asks = models.CharField(max_length=10, choices=Asks)
    prompt = models.CharField(max_length=200)
    # Pairs of a group and a name, copied so that an edit to the project's lists moves no answer.
    choices = models.JSONField(default=list)
    # Whether the ROIs, or the reference diagnosis, are revealed with the answers.
    with_reference = models.BooleanField(default=True)
    revealed = models.BooleanField(default=False)


class Vote(models.Model):
    poll = models.ForeignKey(Poll, models.CASCADE, related_name="votes")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # A point as [x, y] in slide pixels, or the name of a choice.
    answer = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["poll", "user"], name="one_vote_each")]


class Attendance(models.Model):
    """A case that someone was shown in a class, where the teacher may well have said what it is."""

    user = models.ForeignKey(User, models.CASCADE, related_name="attendances")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "case"], name="one_attendance_per_case")]
