"""Trains a diagnosis model on the cached features of its slices."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import scipy
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from inference.averaging import BestCheckpoints
from inference.devices import best_device
from inference.features import FeatureStore
from inference.kinds.diagnosis import calibration
from inference.kinds.diagnosis.bagging import Bagger
from inference.kinds.diagnosis.classes import most_severe
from inference.kinds.diagnosis.extracting import SEGMENTATION, Extractor
from inference.kinds.diagnosis.networks import ARCHITECTURES, Bags, SliceNetwork
from inference.kinds.diagnosis.patches import DiagnosedSlide, Piece
from inference.kinds.diagnosis.soft_labels import soft_labels
from inference.kinds.diagnosis.stored import Design, Limits, Stored
from inference.learning import descend, warm_then_step
from inference.sources import Progress, Scores, part_of
from workspace.errors import UserError

BATCH = 16
RATE = 5e-4
FEATURE_DROPOUT = 0.25
REVIEWS = 20
AVERAGED = 5
CACHE_SLACK = 1.25


@dataclass(frozen=True)
class Fit:
    """`folder` already has the encoder and any segmentation model, from `stored.take_in`."""

    training: Sequence[DiagnosedSlide]
    validation: Sequence[DiagnosedSlide]
    folder: Path
    checkpoints: Path
    store: FeatureStore
    steps: int
    seed: int
    plot: Callable[[str, int, float], None]

    def run(self, designs: Sequence[Design], progress: Progress) -> list[tuple[Design, float]]:
        """Store the design that does best on validation. Return each with its Brier score, best first."""
        tried: list[tuple[Stored, float]] = []
        for index, design in enumerate(designs):
            share = part_of(progress, index / len(designs), (index + 1) / len(designs))
            name = f": {describe(design)}" if len(designs) > 1 else ""
            tried.append(self._fit(design, self.checkpoints / str(index), name, share))
        tried.sort(key=lambda each: each[1])
        tried[0][0].save(self.folder)
        if not tried[0][0].design.masks:
            shutil.rmtree(self.folder / SEGMENTATION, ignore_errors=True)
        return [(model.design, score) for model, score in tried]

    def _fit(self, design: Design, checkpoints: Path, name: str, progress: Progress) -> tuple[Stored, float]:
        device = best_device()
        bagger = Bagger(Extractor(self.folder, design.masks, self.store, device), design.scales)
        self._extract(bagger, part_of(progress, 0, 0.6))
        pieces = _pieces(self.training)
        targets = torch.from_numpy(self._targets(bagger, design.classes))
        mean, std = _feature_statistics(bagger, pieces)
        torch.manual_seed(self.seed)
        network = ARCHITECTURES[design.architecture](mean.shape[1], len(mean), len(design.classes))
        network.mean[:], network.std[:] = mean, std
        network.to(device)
        judge = _Judge(bagger, network, self.validation, design.classes)
        best = BestCheckpoints(checkpoints / "best", AVERAGED)

        def batch_at(step: int) -> tuple[list[Bags], Tensor]:
            rng = np.random.default_rng([self.seed, step])
            chosen = rng.choice(len(pieces), min(BATCH, len(pieces)), replace=False)
            return bagger.bags([pieces[each] for each in chosen], rng), targets[chosen].to(device)

        def loss_of(batch: tuple[list[Bags], Tensor]) -> Tensor:
            thinned = [_drop_features(*each) for each in zip(batch[0], network.mean, strict=True)]
            return functional.cross_entropy(network(thinned), batch[1])

        def review(done: int) -> None:
            if done == self.steps or done % math.ceil(self.steps / REVIEWS) == 0:
                # With nothing to validate on, later is taken for better.
                score = judge.brier() if judge.cases else -done
                best.offer(done, score, network)
                if judge.cases:
                    self.plot(f"Brier score on validation{name}", done, score)

        descend(
            network,
            [(network.parameters(), RATE)],
            batch_at,
            loss_of,
            steps=self.steps,
            checkpoint=checkpoints / "latest.safetensors",
            progress=part_of(progress, 0.6, 1),
            plot=lambda step, loss: self.plot(f"Loss{name}", step, loss),
            schedule=warm_then_step,
            after_step=review,
        )
        network.load_state_dict(best.average())
        typical, strange = self._typical(bagger)
        limits = judge.limits(strange)
        score = judge.brier(limits.temperature) if judge.cases else 0
        return Stored(design, limits, network.eval(), typical), score

    def _extract(self, bagger: Bagger, progress: Progress) -> None:
        extractor, pieces = bagger.extractor, _pieces([*self.training, *self.validation])
        patches = sum(len(extractor.layout(*each).cells) for each in product(pieces, bagger.scales))
        # Features that did not fit would be computed again at every step.
        needed = CACHE_SLACK * patches * extractor.patch_bytes()
        if needed > self.store.limit_bytes:
            raise UserError(
                "The feature cache is too small for these slides. Choose fewer magnifications, or have "
                f"SKINAPP_FEATURE_CACHE_GB set to {math.ceil(needed / 2**30)} or more."
            )
        extractor.prepare(pieces, bagger.scales, progress)

    def _targets(self, bagger: Bagger, classes: list[str]) -> Scores:
        """In a case without an ROI nothing tells the slices apart, so all keep its class."""
        outlined = {each.case for each in self.training if each.with_roi}
        slices = [(slide, piece) for slide in self.training for piece in slide.pieces]
        return soft_labels(
            np.stack([bagger.mean_features([piece]) for _, piece in slices]),
            np.array([classes.index(slide.reference) for slide, _ in slices]),
            np.array(
                [piece.number in slide.with_roi or slide.case not in outlined for slide, piece in slices]
            ),
            len(classes),
        )

    def _typical(self, bagger: Bagger) -> tuple[Scores, float]:
        training = np.stack([bagger.mean_features(each.pieces) for each in self.training])
        typical = np.stack([training.mean(axis=0), _floored(training.std(axis=0))])
        held_out = (bagger.mean_features(each.pieces) for each in self.validation)
        distances = (
            [calibration.strangeness(each, typical) for each in part] for part in (held_out, training)
        )
        return typical, calibration.strange_limit(*distances)


class _Judge:
    """The validation cases, with hard labels. Those of a class that the model lacks can decide nothing."""

    def __init__(
        self, bagger: Bagger, network: SliceNetwork, slides: Sequence[DiagnosedSlide], classes: list[str]
    ) -> None:
        self._bagger, self._network = bagger, network
        self.cases: defaultdict[tuple[str, int], list[Piece]] = defaultdict(list)
        for slide in slides:
            if slide.reference in classes:
                self.cases[slide.case, classes.index(slide.reference)] += slide.pieces
        self._references: NDArray[np.intp] = np.array([reference for _, reference in self.cases])

    def _deciding_logits(self, temperature: float) -> Scores:
        logits = self._bagger.logits(self._network, [piece for each in self.cases.values() for piece in each])
        cases = np.split(logits / temperature, np.cumsum([len(each) for each in self.cases.values()])[:-1])
        return np.stack([each[most_severe(scipy.special.softmax(each, axis=1))] for each in cases])

    def brier(self, temperature: float = 1) -> float:
        errors = scipy.special.softmax(self._deciding_logits(temperature), axis=1)
        errors[range(len(errors)), self._references] -= 1
        return float(np.square(errors).sum(axis=1).mean())

    def limits(self, strangeness: float) -> Limits:
        if not self.cases:
            return Limits(False, 1, calibration.MOST_MARGIN, strangeness)
        temperature = calibration.best_temperature(self._deciding_logits(1), self._references)
        probabilities = scipy.special.softmax(self._deciding_logits(temperature), axis=1)
        return Limits(
            True, temperature, calibration.close_margin(probabilities, self._references), strangeness
        )


def variants(design: Design) -> list[Design]:
    """Without and with its masks, at each of its scales and at all together. The simplest come first."""
    scales = [[each] for each in design.scales] + [design.scales] * (len(design.scales) > 1)
    masks = [{}, design.masks] if design.masks else [design.masks]
    return [replace(design, masks=some, scales=at) for some, at in product(masks, scales)]


def describe(design: Design) -> str:
    return f"{' + '.join(design.masks) or 'no masks'} at {', '.join(f'{each}x' for each in design.scales)}"


def _pieces(slides: Sequence[DiagnosedSlide]) -> list[Piece]:
    return [piece for slide in slides for piece in slide.pieces]


def _feature_statistics(bagger: Bagger, pieces: Sequence[Piece]) -> tuple[Tensor, Tensor]:
    means, spreads = [], []
    for scale in bagger.scales:
        count, sums = 0, np.zeros(())
        for piece in pieces:
            rows = bagger.extractor.features(piece, scale).astype(float)
            count, sums = count + len(rows), sums + np.stack([rows, rows**2]).sum(axis=1)
        means.append(sums[0] / count)
        spreads.append(_floored(np.sqrt((sums[1] / count - means[-1] ** 2).clip(min=0))))
    return torch.tensor(np.stack(means)), torch.tensor(np.stack(spreads))


def _floored(spread: Scores) -> Scores:
    """A feature that was all but constant in training must not swamp the others when it moves."""
    return np.asarray(spread + 0.25 * spread.mean() + 1e-6)


def _drop_features(bags: Bags, mean: Tensor) -> Bags:
    """The same ones from every patch of a slice, or its other patches would give them back."""
    kept = functional.dropout(torch.ones(len(bags.features), 1, len(mean)), FEATURE_DROPOUT).to(mean.device)
    return bags._replace(features=torch.lerp(mean, bags.features, kept))
