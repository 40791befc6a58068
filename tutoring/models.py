from django.db import models

from slides.models import Case, Diagnosis
from studies.models import Track
from workspace.models import Project, Record, User


class Course(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="courses")
    owner = models.ForeignKey(User, models.SET_NULL, null=True)
    title = models.CharField(max_length=200)

    class Meta:
        ordering = ["created_at"]


class Exercise(Record):
    """A case in a course. Trainees know it only by its number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exercises")
    course = models.ForeignKey(Course, models.CASCADE, related_name="exercises")
    case = models.ForeignKey(Case, models.RESTRICT, related_name="exercises")
    number = models.PositiveIntegerField()
    # A withdrawn exercise is closed to trainees, and its attempts are kept.
    withdrawn = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["course", "case"], name="case_once_per_course")]

    def __str__(self) -> str:
        return f"Case {self.number}"


class Attempt(Record):
    class Confidence(models.IntegerChoices):
        GUESSING = 1
        UNSURE = 2
        FAIRLY_SURE = 3, "Fairly sure"
        CERTAIN = 4

    project = models.ForeignKey(Project, models.CASCADE, related_name="attempts")
    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="attempts")
    user = models.ForeignKey(User, models.PROTECT, related_name="attempts")
    track = models.OneToOneField(Track, models.RESTRICT)

    answered_at = models.DateTimeField(null=True)
    answer = models.ForeignKey(Diagnosis, models.RESTRICT, null=True, related_name="+")
    confidence = models.PositiveSmallIntegerField(choices=Confidence, null=True)
    # The reference when the answer was given, so that a later change does not rewrite a result.
    reference = models.ForeignKey(Diagnosis, models.RESTRICT, null=True, related_name="+")

    class Meta:
        ordering = ["created_at"]

    @property
    def correct(self) -> bool | None:
        return self.answer_id == self.reference_id if self.answered_at else None
