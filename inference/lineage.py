"""Whom a version has learned from, by itself or through the versions that it builds on."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from inference.models import ModelVersion
from slides.models import Slide, Split

SLIDES_PER_QUERY = 500


def with_upstream(version: ModelVersion) -> Iterator[ModelVersion]:
    """The version and all that it builds on, however indirectly, each once."""
    seen, level = {str(version.pk)}, [version]
    while level:
        yield from level
        fresh = {pk for each in level for pk in each.upstream} - seen
        seen |= fresh
        level = list(ModelVersion.objects.filter(pk__in=fresh))


def learned_from(version: ModelVersion, patients: Iterable[UUID]) -> set[UUID]:
    """Those of the patients that it was trained or validated on. Test patients only scored it.

    A slide may since have moved to another patient, or be in another project too, so slides are followed by
    their fingerprints as well. Of a model from another installation nothing is known.
    """
    used = [
        record
        for each in with_upstream(version)
        for record in each.training_set
        if record["split"] != Split.TEST
    ]
    known = {UUID(record["patient"]) for record in used}
    slides = [record["slide"] for record in used]
    for start in range(0, len(slides), SLIDES_PER_QUERY):
        files = Slide.objects.filter(pk__in=slides[start : start + SLIDES_PER_QUERY]).values("fingerprint")
        known.update(Slide.objects.filter(fingerprint__in=files).values_list("case__patient", flat=True))
    return known.intersection(patients)
