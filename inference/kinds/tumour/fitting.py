"""Fits the patch classifier, and the forest on heatmaps from classifiers that never saw those patients."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from safetensors.torch import save_file

from inference.checkpoints import storable
from inference.encoders import CONFIG
from inference.kinds.encoder.byol import before_pretraining
from inference.kinds.segmentation.network import Classifier
from inference.kinds.tumour.classifier import CLASSIFIER, fit_classifier
from inference.kinds.tumour.features import features_of
from inference.kinds.tumour.forest import grow_forest
from inference.kinds.tumour.mapping import map_slide, painter_of
from inference.kinds.tumour.patches import PATCH_MM, OutlinedSlide, Patches
from inference.sources import Progress, part_of
from workspace.errors import UserError

FOLDS = 3
# The same model from the encoder before its pretraining. Only the report needs it.
PLAIN = Path("private", "without-pretraining")
NO_FOREST = (
    "It gives a heatmap, but no call for the slide. That takes at least two training patients with outlined "
    "tumour, and two with a benign case."
)


def folds_of(patients: set[str], having: Sequence[set[str]], seed: int) -> list[frozenset[str]]:
    """Patients dealt out evenly by the classes of patch that they have. None if a fit would lack a class."""
    shuffled = np.random.default_rng(seed).permutation(sorted(patients)).tolist()
    # Those with both lie between those with either, so each class is dealt in one unbroken run.
    order = sorted(shuffled, key=lambda each: (each not in having[0] | having[1], _lean(each, having)))
    folds = [frozenset(order[start::FOLDS]) for start in range(min(FOLDS, len(order)))]
    return folds if all(each - fold for each in having for fold in folds) else []


def _lean(patient: str, having: Sequence[set[str]]) -> int:
    return (patient in having[1]) - (patient in having[0])


@dataclass(frozen=True)
class Fit:
    slides: Sequence[OutlinedSlide]
    checkpoints: Path
    steps: int
    seed: int
    plot: Callable[[str, int, float], None]
    note: Callable[[str], None]

    def run(self, encoder: Path, folder: Path, progress: Progress) -> None:
        benign, outlined = self._patches.patients()
        if not outlined:
            raise UserError(
                f"No slide that trains has an outline of tumour at least {PATCH_MM:.2f} mm across. "
                "Draw wider outlines, or outline the tumour of another patient."
            )
        if not benign:
            raise UserError("The benign slides that train have too little tissue. Add another benign case.")
        if not self._folds:
            self.note(NO_FOREST)
        if before := before_pretraining(encoder):
            self._model("with pretraining", encoder, folder, part_of(progress, 0, 0.5))
            self._model("without pretraining", before, folder / PLAIN, part_of(progress, 0.5, 1))
        else:
            self._model("patch classifier", encoder, folder, progress)

    @cached_property
    def _patches(self) -> Patches:
        return Patches(self.slides)

    @cached_property
    def _folds(self) -> list[frozenset[str]]:
        if len({slide.has_tumour for slide in self.slides}) < 2:
            return []
        return folds_of({slide.patient for slide in self.slides}, self._patches.patients(), self.seed)

    def _model(self, name: str, encoder: Path, folder: Path, progress: Progress) -> None:
        count = len(self._folds) + 1
        stages = [part_of(progress, at / count, (at + 1) / count) for at in range(count)]
        network = self._classifier(name, encoder, frozenset(), stages[0], partial(self.plot, f"Loss: {name}"))
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(encoder / CONFIG, folder / CONFIG)
        save_file(storable(network), folder / CLASSIFIER)
        slides, features = [], []
        for number, fold in enumerate(self._folds, 1):
            slides += [slide for slide in self.slides if slide.patient in fold]
            features += self._out_of_fold(f"{name}, fold {number}", encoder, fold, stages[number])
        if slides:
            has_tumour, weights = [each.has_tumour for each in slides], [each.weight for each in slides]
            grow_forest(features, has_tumour, weights, self.seed).save(folder)

    def _out_of_fold(
        self, name: str, encoder: Path, fold: frozenset[str], progress: Progress
    ) -> list[list[float]]:
        """The features of the fold's slides. Those done before an interruption are kept."""
        plot = partial(self.plot, f"Loss of the folds: {name}")
        network = self._classifier(name, encoder, fold, part_of(progress, 0, 0.7), plot)
        sources = [slide.source for slide in self.slides if slide.patient in fold]
        painter, kept = painter_of(network, sources), self.checkpoints / f"{name}.json"
        rows: list[list[float]] = json.loads(kept.read_text()) if kept.exists() else []
        for at in range(len(rows), len(sources)):
            mapping = part_of(part_of(progress, 0.7, 1), at / len(sources), (at + 1) / len(sources))
            rows.append(list(features_of(map_slide(painter, sources[at], mapping)).values()))
            (draft := kept.with_suffix(".draft")).write_text(json.dumps(rows))
            draft.replace(kept)
        return rows

    def _classifier(
        self,
        name: str,
        encoder: Path,
        without: frozenset[str],
        progress: Progress,
        plot: Callable[[int, float], None],
    ) -> Classifier:
        return fit_classifier(
            encoder,
            partial(self._patches.draw, without=without),
            steps=self.steps,
            seed=self.seed,
            checkpoint=self.checkpoints / f"{name}.safetensors",
            progress=progress,
            plot=plot,
        )
