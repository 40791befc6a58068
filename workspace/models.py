import uuid
from typing import Any, Self

from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.db.models.functions import Lower

from workspace.errors import UserError


class Record(models.Model):
    """A row that URLs name: its key reveals no order and cannot be guessed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @classmethod
    def named(cls, key: Any) -> Self:
        """The row with an id that a user typed."""
        try:
            return cls._default_manager.get(pk=key)
        except (cls.DoesNotExist, ValidationError):
            raise UserError(f"There is no {cls._meta.verbose_name} with the id {key}.") from None


class User(AbstractUser):
    """The one superuser is the server's operator, who is an admin of every project."""

    username = models.CharField("name", max_length=150, unique=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="user_name_any_case", violation_error_message="That name is taken."
            )
        ]


class Project(Record):
    name = models.CharField(max_length=100)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="project_name_any_case",
                violation_error_message="There is already a project of that name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def project_id(self) -> uuid.UUID:
        return self.id


class Role(models.TextChoices):
    ADMIN = "admin"
    EXPERT = "expert"
    READER = "reader"
    TRAINEE = "trainee"


class Membership(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class Secret(Record):
    """Only the digest is stored, so a copy of the database lets nobody in."""

    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        abstract = True


class SignInLink(Secret):
    user = models.ForeignKey(User, models.CASCADE)


class ApiToken(Secret):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)


class Invitation(Secret):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    invited_by = models.ForeignKey(User, models.CASCADE)


class Queue(models.TextChoices):
    QUICK = "quick"
    LONG = "long"


class Resident(models.TextChoices):
    """Workers that keep a model in memory. Each starts when it is first called."""

    LIVE = "live"
    OUTLINE = "outline"


class Call(models.Model):
    """A request to a resident worker. It is deleted once its answer is read."""

    class State(models.TextChoices):
        WAITING = "waiting"
        TAKEN = "taken"
        ANSWERED = "answered"

    service = models.CharField(max_length=50)
    queue = models.CharField(max_length=10, choices=Resident)
    params = models.JSONField(encoder=DjangoJSONEncoder)
    awaited = models.BooleanField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    answer = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Job(Record):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    kind = models.CharField(max_length=50)
    title = models.TextField()
    params = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    key = models.CharField(max_length=200, blank=True)
    queue = models.CharField(max_length=10, choices=Queue)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    seconds_left = models.FloatField(null=True)
    result = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    error = models.TextField(blank=True)
    cancel_requested = models.BooleanField(default=False)
    finished_at = models.DateTimeField(null=True)

    claim = models.UUIDField(null=True)
    host = models.CharField(max_length=255, blank=True)
    pid = models.IntegerField(null=True)
    # Run by a command for want of a worker. It ends with that command, and is not sent again.
    in_command = models.BooleanField(default=False)
    lease_until = models.DateTimeField(null=True)
    crashes = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["state", "queue", "created_at"]),
            models.Index(fields=["project", "-created_at"]),
        ]

    @property
    def status(self) -> str:
        """Where the job stands, in a few words."""
        if self.state == Job.State.RUNNING:
            if self.cancel_requested:
                return "Stopping…"
            doing = self.message or "Working"
            if self.seconds_left is None:
                return f"{doing}…"
            seconds = self.seconds_left
            left = f"{max(5, 5 * round(seconds / 5))} s" if seconds < 90 else f"{seconds / 60:.0f} min"
            return f"{doing}, about {left} left"
        if self.state == Job.State.QUEUED:
            return "Interrupted, waiting to start again" if self.crashes else "Waiting for its turn"
        return self.error or self.get_state_display()


class Worker(models.Model):
    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    queue = models.CharField(max_length=10)
    seen_at = models.DateTimeField()


class Event(models.Model):
    """A live event from outside the web process, which the in-memory channel layer cannot reach."""

    group = models.CharField(max_length=100)
    payload = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
