from django.db import models

from slides.models import Case
from workspace.models import User


class Statement(models.Model):
    """What one expert last stated about a case, where no shape can show it."""

    class Name(models.TextChoices):
        ULCERATION = "ulceration"
        # Why there is no Breslow thickness.
        NO_THICKNESS = "no_thickness"
        # Marks are sparse as a rule, so their area is the tumour's only when someone says so.
        TUMOUR_OUTLINED = "tumour_outlined"
        # No marked mitosis may mean none, or that nobody looked.
        NO_MITOSES = "no_mitoses"

    case = models.ForeignKey(Case, models.CASCADE, related_name="findings")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.CharField(max_length=20, choices=Name)
    # Empty for "not stated".
    value = models.CharField(max_length=20, blank=True)
    stated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "user", "name"], name="one_statement_per_user")
        ]
