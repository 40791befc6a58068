"""Each patient's one lasting place in the train, validation or test split."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db import transaction

from slides.models import Case, Patient, Slide, Split
from workspace.models import Project

SHARES = {Split.TRAIN: 0.6, Split.VALIDATION: 0.2, Split.TEST: 0.2}
# So that one marked slide is enough for a model.
ALWAYS_TRAIN = 3


def next_place(stratum: Counter[str], everyone: Counter[str]) -> Split:
    """The split that is furthest short of its share in the class, and then over all classes."""
    if everyone[Split.TRAIN] < ALWAYS_TRAIN or not stratum[Split.TRAIN]:
        return Split.TRAIN

    def shortfall(split: Split) -> list[float]:
        return [round(SHARES[split] * (seen.total() + 1) - seen[split], 6) for seen in (stratum, everyone)]

    return max(SHARES, key=shortfall)


@transaction.atomic
def place_patients(patients: Iterable[Patient]) -> None:
    """Set `split` on these patients of one project, keeping any place that they already have."""
    # Random ids give an order that owes nothing to names or dates.
    patients = sorted(patients, key=lambda patient: patient.pk)
    if not patients:
        return
    project = Project.objects.select_for_update().get(pk=patients[0].project_id)
    places = dict(project.patients.exclude(split="").values_list("pk", "split"))
    # A patient's last case is their most severe.
    cases = Case.objects.filter(project=project, diagnosis__isnull=False).order_by("diagnosis__mpath_1")
    classes = {
        patient: mpath or name
        for patient, mpath, name in cases.values_list("patient", "diagnosis__mpath_1", "diagnosis__name")
    }
    # Counted apart, or the demo's patients would push a newcomer's first slide into the test split.
    synthetic = set(
        Slide.objects.filter(project=project, synthetic=True).values_list("case__patient", flat=True)
    )

    counts: defaultdict[object, Counter[str]] = defaultdict(Counter)

    def tallies(pk: UUID) -> tuple[Counter[str], Counter[str]]:
        return counts[pk in synthetic, classes.get(pk)], counts[pk in synthetic]

    for pk, split in places.items():
        for tally in tallies(pk):
            tally[split] += 1
    placed = []
    for patient in patients:
        if patient.pk not in places:
            places[patient.pk] = next_place(*tallies(patient.pk))
            for tally in tallies(patient.pk):
                tally[places[patient.pk]] += 1
            placed.append(patient)
        patient.split = places[patient.pk]
    Patient.objects.bulk_update(placed, ["split"], batch_size=500)
