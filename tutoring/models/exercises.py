from django.db import models

from slides.models import Case, Diagnosis, Slide
from tutoring.models.courses import Course
from workspace.models import Project, Record


class Finding(Record):
    """An item on the project's checklist of what can be seen on a slide."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="findings")
    group = models.CharField(max_length=100)
    name = models.CharField(max_length=200)
    explanation = models.CharField(max_length=500, blank=True)
    position = models.PositiveIntegerField(default=0)
    # Off the checklist, and kept for the attempts that name it.
    retired = models.BooleanField(default=False)

    class Meta:
        ordering = ["position", "name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="finding_name_per_project")]

    def __str__(self) -> str:
        return self.name


class Exercise(Record):
    """A case in a course. Trainees know it only by its number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exercises")
    course = models.ForeignKey(Course, models.CASCADE, related_name="exercises")
    case = models.ForeignKey(Case, models.RESTRICT, related_name="exercises")
    number = models.PositiveIntegerField()
    # A withdrawn exercise is closed to trainees, and its attempts are kept.
    withdrawn = models.BooleanField(default=False)

    # Shown from the start, in every mode.
    history = models.TextField(blank=True)
    # Shown with the reference.
    teaching_point = models.TextField(blank=True)
    findings = models.ManyToManyField(Finding, related_name="exercises")
    # The diagnosis is made on the overview, so no region has to be visited.
    low_power = models.BooleanField(default=False)
    # By the uid of a reference ROI: "note", "magnification" and "key". Read by `content.regions_of`.
    roi_notes = models.JSONField(default=dict)
    # Stops in order: "slide", the centre "x" and "y" and the "width" and "height" in view (all in slide
    # pixels), "seconds" and "caption".
    tour = models.JSONField(default=list)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["course", "case"], name="case_once_per_course")]

    def __str__(self) -> str:
        return f"Case {self.number}"


class Alternative(models.Model):
    """A diagnosis other than the reference that earns credit."""

    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="alternatives")
    diagnosis = models.ForeignKey(Diagnosis, models.CASCADE, related_name="+")
    # A percentage. At 100 the answer is as good as the reference.
    credit = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["exercise", "diagnosis"], name="alternative_once")]


class Question(Record):
    """Every exercise asks for a diagnosis, for one point unless a question of that kind says otherwise."""

    class Kind(models.TextChoices):
        DIAGNOSIS = "diagnosis"
        FIND = "find", "Find the structure"
        OUTLINE = "outline", "Outline it"
        BRESLOW = "breslow", "Measure Breslow thickness"
        MITOSES = "mitoses", "Count mitoses"
        CHOICE = "choice", "Multiple choice"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    exercise = models.ForeignKey(Exercise, models.CASCADE, related_name="questions")
    kind = models.CharField(max_length=10, choices=Kind)
    prompt = models.TextField()
    points = models.PositiveSmallIntegerField(default=1)
    # Where it is answered. None for a diagnosis or a choice.
    slide = models.ForeignKey(Slide, models.RESTRICT, null=True, related_name="+")
    choices = models.JSONField(default=list)

    # The rest is the key, which a trainee gets only with the reference.
    explanation = models.TextField(blank=True)
    # Positions in `choices`.
    correct = models.JSONField(default=list)
    # GeoJSON geometries: the areas to find (any one counts) or to outline (all together), the Breslow line,
    # or the mitoses. The last two may be missing.
    shapes = models.JSONField(default=list)
    # Millimetres, or a count.
    value = models.FloatField(null=True)
    # What still earns full marks: this far from `value`, or for an outline a Dice overlap of at least this.
    tolerance = models.FloatField(default=0)

    class Meta:
        ordering = ["created_at"]
