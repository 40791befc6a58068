"""Whom a version has learned from, by itself or through the versions that it builds on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from uuid import UUID

from inference.kinds.base import Example
from inference.models import ModelVersion
from inference.versions import title_of
from slides.models import Slide, Split
from workspace.errors import UserError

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


def require_unseen(upstream: Iterable[ModelVersion], tested: Sequence[Example[Any]]) -> None:
    """Splits never change, but one file can have been added for two patients."""
    names = {each.slide.case.patient_id: each.slide.name for each in tested}
    for version in upstream:
        if seen := learned_from(version, names):
            raise UserError(
                f"“{title_of(version)}” learned from the patient of “{min(names[each] for each in seen)}”, "
                "who is held out for the test. Remove that slide if it is a copy of another, or train "
                "without that model."
            )
