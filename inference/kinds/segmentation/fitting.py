"""Trains the stages, one after another."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from inference.augmenting import jitter_stains
from inference.checkpoints import storable
from inference.devices import best_device, fast_precision
from inference.encoders import CONFIG, fetch_encoder
from inference.kinds.segmentation import syllabus
from inference.kinds.segmentation.balancing import add_nevus_nests
from inference.kinds.segmentation.cascade import WEIGHTS, Stored, load_painter, write_stages
from inference.kinds.segmentation.crops import CROP, Crops, Syllabus
from inference.kinds.segmentation.guessing import Guesses
from inference.kinds.segmentation.network import CLASSIFIER_WINDOW, Role, as_input, build
from inference.kinds.segmentation.regions import UNKNOWN, MarkedSlide
from inference.kinds.segmentation.stages import Stage
from inference.learning import descend
from inference.sources import Pixels, Progress, part_of

# A few marks must not wash out what the encoder already knows, so it learns more slowly.
ENCODER_RATE = 3e-4
DECODER_RATE = 2e-3
GUESS_WEIGHT = 0.5
STEPS_FOR_A_GUESSED_TILE = 4
MAX_GUESSED_TILES = 400
STEPS_FOR_A_SEARCH = 16


@dataclass(frozen=True)
class Recipe:
    side: int
    batch: int
    spliced: float
    steps: float  # As a share of stage one's.
    cost: float  # Likewise, for the progress bar.


RECIPES: dict[Role, Recipe] = {
    "layers": Recipe(CROP, 8, 0.5, 1, 1),
    "nests": Recipe(CROP // 2, 8, 0.5, 1, 0.25),
    "classifier": Recipe(CLASSIFIER_WINDOW, 16, 0, 0.5, 0.25),
}


@dataclass(frozen=True)
class Fit:
    """`slides` are those of training patients. `labels` are the model's classes."""

    slides: Sequence[MarkedSlide]
    labels: Sequence[str]
    folder: Path
    checkpoints: Path
    encoder: str
    steps: int
    seed: int
    plot: Callable[[str, int, float], None]
    note: Callable[[str], None]

    def run(self, stages: Sequence[Stage], progress: Progress) -> None:
        """Store all that prediction needs, so that it never downloads anything."""
        progress(0)
        shutil.copyfile(self._encoder_folder / CONFIG, self.folder / CONFIG)
        stored = [self._stored(stage) for stage in stages]
        costs = np.cumsum([0, 0.1, *(RECIPES[each.role].cost * (len(each.options) > 1) for each in stored)])
        shares = [part_of(progress, *(costs[i : i + 2] / costs[-1]).tolist()) for i in range(len(costs) - 1)]
        tiles = min(self.steps // STEPS_FOR_A_GUESSED_TILE, MAX_GUESSED_TILES)
        guesses = Guesses(self.slides, stages[0].glass, tiles, self.encoder, self.seed, shares[0])
        for done, (stage, place, share) in enumerate(zip(stages, stored, shares[1:], strict=True), 1):
            if place.role == "classifier":
                slides = self._balanced(stage, part_of(share, 0, 0.2))
                self._train(stage, place, syllabus.for_classifier(stage, slides), part_of(share, 0.2, 1))
            elif len(stage.options) > 1:
                choose = syllabus.for_nests if stage.parent else syllabus.for_layers
                self._train(stage, place, choose(stage, self.slides, guesses), share)
            write_stages(self.folder, len(self.labels), stored[:done])

    @cached_property
    def _encoder_folder(self) -> Path:
        return fetch_encoder(self.encoder)

    def _stored(self, stage: Stage) -> Stored:
        options = [self.labels.index(each) for each in stage.options]
        if not stage.parent:
            return Stored("layers", None, options)
        return Stored("classifier" if stage.nevus else "nests", self.labels.index(stage.parent), options)

    def _balanced(self, stage: Stage, progress: Progress) -> list[MarkedSlide]:
        painter, nest = load_painter(self.folder), self.labels.index(stage.parent)
        searches = self.steps // STEPS_FOR_A_SEARCH
        slides, added = add_nevus_nests(stage, self.slides, painter, nest, searches, self.seed, progress)
        if added:
            self.note(
                f"The nest classifier also took {added / 1e6:.2g} mm² of dermal nests as nevus, "
                "from training cases that are melanocytic and not invasive."
            )
        return slides

    def _train(self, stage: Stage, place: Stored, lessons: Syllabus, progress: Progress) -> None:
        device, recipe = best_device(), RECIPES[place.role]
        torch.manual_seed(self.seed)
        network = build(place.role, self._encoder_folder, len(stage.options), pretrained=True)
        if stage.parent and (self.folder / WEIGHTS).exists():
            # Stage one's encoder already knows this tissue.
            layers = load_file(self.folder / WEIGHTS)
            network.encoder.load_state_dict({k: layers[f"encoder.{k}"] for k in network.encoder.state_dict()})
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        decoder = [each for name, each in network.named_parameters() if not name.startswith("encoder.")]
        side = CROP if network.encoder.fixed_size and place.role == "nests" else recipe.side

        def batch_at(step: int) -> tuple[Pixels, Pixels, np.random.Generator]:
            rng = np.random.default_rng([self.seed, *place.options, step])
            return *crops.batch(range(step * recipe.batch, (step + 1) * recipe.batch), rng), rng

        def loss_of(batch: tuple[Pixels, Pixels, np.random.Generator]) -> Tensor:
            images, targets, rng = batch
            inputs = jitter_stains(as_input(images, device), rng)
            with fast_precision(device):
                scores = network(inputs.contiguous(memory_format=torch.channels_last))
            marked, guessed = torch.tensor(targets, device=device).unbind(dim=-1)
            # The classifier's one answer is held against every marked pixel of its window.
            scores = scores.float().expand(-1, -1, *marked.shape[1:])
            return marked_loss(scores, marked, lessons.balanced) + GUESS_WEIGHT * marked_loss(scores, guessed)

        with closing(Crops(lessons, side, recipe.spliced)) as crops:
            descend(
                network,
                [(network.encoder.parameters(), ENCODER_RATE), (decoder, DECODER_RATE)],
                batch_at,
                loss_of,
                steps=max(1, round(self.steps * recipe.steps)),
                checkpoint=self.checkpoints / place.weights,
                progress=progress,
                plot=partial(self.plot, f"Loss: {stage.name}"),
            )
        save_file(storable(network), self.folder / place.weights)


def marked_loss(scores: Tensor, targets: Tensor, balanced: bool = True) -> Tensor:
    """Cross-entropy over known pixels. If `balanced`, each class weighs the same, and else each pixel."""
    known = targets != UNKNOWN
    classes = targets[known].long() - 1
    losses = functional.cross_entropy(
        scores.permute(0, 2, 3, 1)[known], classes, reduction="none", label_smoothing=0.05
    )
    weights = 1 / torch.bincount(classes)[classes] if balanced else torch.ones_like(losses)
    return (losses * weights).sum() / weights.sum().clamp(min=1e-9)
