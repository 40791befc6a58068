"""A model's results on held-out slides, by patch and by slide."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from inference.classification import classification_details
from inference.kinds.diagnosis.findings import Box
from inference.kinds.tumour.calling import CLASS_NAMES
from inference.kinds.tumour.classifier import load_classifier
from inference.kinds.tumour.features import THRESHOLD, features_of
from inference.kinds.tumour.forest import load_forest
from inference.kinds.tumour.mapping import map_slide, painter_of
from inference.kinds.tumour.patches import OutlinedSlide, box_of, labelled_places
from inference.sources import Progress, part_of


@dataclass(frozen=True, order=True)
class Mistake:
    confidence: float
    slide: int  # A position among those scored.
    is_tumour: bool
    box: Box


@dataclass
class Tally:
    """Patches or slides."""

    truths: list[bool] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)
    patients: list[str] = field(default_factory=list)

    def add(self, truth: bool, probabilities: Sequence[float], patient: str) -> None:
        self.truths += [truth] * len(probabilities)
        self.probabilities += probabilities
        self.patients += [patient] * len(probabilities)

    def details(self, unit: str) -> dict[str, Any] | None:
        if not self.truths:
            return None
        tumour = np.array(self.probabilities)
        both, names = np.column_stack([1 - tumour, tumour]), list(CLASS_NAMES.values())
        return classification_details(
            self.truths, both, self.patients, names, unit=unit, calls=tumour >= THRESHOLD
        )


def score(
    folder: Path, slides: Sequence[OutlinedSlide], progress: Progress
) -> tuple[dict[str, Any], list[Mistake]]:
    """The details for "slides" and "patches", each None if there are none, and each slide's worst patches."""
    # With no cache, or a graph tuned to the test slides would stay with the model.
    painter = painter_of(load_classifier(folder), [slide.source for slide in slides])
    forest, by_patch, by_slide, mistakes = load_forest(folder), Tally(), Tally(), []
    for at, slide in enumerate(slides):
        found = map_slide(painter, slide.source, part_of(progress, at / len(slides), (at + 1) / len(slides)))
        if forest and np.isfinite(found).any():
            by_slide.add(slide.has_tumour, [forest.vote(list(features_of(found).values()))], slide.patient)
        for is_tumour, labelled in zip((False, True), labelled_places(slide), strict=True):
            places = labelled[np.isfinite(found[*labelled.T])]
            probabilities = found[*places.T]
            by_patch.add(is_tumour, probabilities.tolist(), slide.patient)
            errors = np.abs(probabilities - is_tumour)
            if errors.max(initial=0) > THRESHOLD:
                place = places[errors.argmax()]
                mistakes.append(
                    Mistake(float(errors.max()), at, is_tumour, box_of(slide.source, *place, *place + 1))
                )
    details = {"slides": by_slide.details("slides"), "patches": by_patch.details("patches")}
    return details, sorted(mistakes, reverse=True)
