from django.db import models
from django.utils import timezone

from slides.models import Case
from workspace.models import Project, Record, User


class Course(Record):
    class Mode(models.TextChoices):
        STUDY = "study"
        PRACTICE = "practice"
        EXAM = "exam"

    project = models.ForeignKey(Project, models.CASCADE, related_name="courses")
    owner = models.ForeignKey(User, models.SET_NULL, null=True)
    title = models.CharField(max_length=200)
    introduction = models.TextField(blank=True, max_length=5000)
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.PRACTICE)
    # Trainees see a course only while it is open.
    is_open = models.BooleanField(default=True)
    # For all of the project's trainees, and not only those who are enrolled.
    for_everyone = models.BooleanField(default=False)
    # Nobody starts or continues an exam after it. In the other modes, later work is marked as late.
    due_at = models.DateTimeField(null=True, blank=True)
    # An exam's time limit for all of its cases together.
    minutes = models.PositiveSmallIntegerField(default=30)
    # When an exam's feedback was released, which also ends it.
    released_at = models.DateTimeField(null=True, blank=True)
    # Whether practice offers a hint, unasked, to a trainee who seems stuck.
    offers_hints = models.BooleanField(default=True)
    # The percentage earned by another diagnosis of the reference's MPATH-Dx class.
    same_class_credit = models.PositiveSmallIntegerField(default=50)
    # Part of what the link for joining is signed with, so that a new number ends the old link.
    link_number = models.PositiveIntegerField(default=1)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.title

    @property
    def is_exam(self) -> bool:
        return self.mode == Course.Mode.EXAM

    @property
    def withholds_feedback(self) -> bool:
        return self.is_exam and self.released_at is None

    @property
    def has_been_sat(self) -> bool:
        return self.enrolments.filter(preview=False, started_at__isnull=False).exists()

    @property
    def overdue(self) -> bool:
        return self.due_at is not None and self.due_at <= timezone.now()


class Enrolment(Record):
    """A person's place in a course, with their exam clock."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="enrolments")
    course = models.ForeignKey(Course, models.CASCADE, related_name="enrolments")
    user = models.ForeignKey(User, models.CASCADE, related_name="enrolments")
    # A teacher who is trying the course. Never counted.
    preview = models.BooleanField(default=False)
    extra_minutes = models.PositiveSmallIntegerField(default=0)
    started_at = models.DateTimeField(null=True)
    # When the time runs out, or ran out. Handing in early brings it forward.
    ends_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["course", "user"], name="one_enrolment_per_course")]

    @property
    def sitting(self) -> bool:
        return self.ends_at is not None and timezone.now() < self.ends_at


class Showing(Record):
    """A case that was shown with its diagnosis outside any attempt, such as a look-alike."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="showings")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "case"], name="one_showing_per_case")]
