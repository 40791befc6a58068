"""Features of a frozen encoder, and the scores that a head gives them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.augmenting import jitter_stains
from inference.devices import best_device, fast_precision
from inference.encoders import WEIGHTS, Encoder
from inference.features import Features
from inference.live.layout import CELL, MPP, PATCH, SQUARE, STRIDE, WINDOW
from inference.ridge import Head
from inference.sources import Pixels, Scores

SMOOTHING_CELLS = 5


class Extractor:
    def __init__(self, folder: Path) -> None:
        weights = (folder / WEIGHTS).resolve()
        self.name = f"{weights} {weights.stat().st_mtime_ns} {MPP}"
        self._device = best_device()
        self._encoder = Encoder(folder, pretrained=True, coarsest=16).eval()
        self._encoder.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._shapes = [
            (each.shape[2] * WINDOW // PATCH, each.shape[3] * WINDOW // PATCH, each.shape[1])
            for each in self._layers(torch.ones((1, 3, PATCH, PATCH), device=self._device))
        ]
        self._sizes = [int(np.prod(shape)) for shape in self._shapes]
        self.window_bytes = 2 * sum(self._sizes)

    def window(self, image: Pixels) -> Features:
        """One flat array, with each layer at its own stride."""
        batch = self._as_batch(image[None])
        if self._encoder.fixed_size:
            # It must see tissue at the size at which it learned the marks, so it gets a patch at a time.
            count = WINDOW // PATCH
            patches = batch[0].unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH).flatten(1, 2).transpose(0, 1)
            layers = [
                each.unflatten(0, (count, count)).permute(0, 3, 1, 4, 2) for each in self._layers(patches)
            ]
        else:
            layers = [each.permute(0, 2, 3, 1) for each in self._layers(batch)]
        return torch.cat([each.flatten() for each in layers]).half().cpu().numpy()

    def square(self, plain: Pixels, other: Pixels, rng: np.random.Generator) -> Features:
        """Rows of features for the middle square of two patches. The second is turned and restained."""
        first, second = self._as_batch(np.stack([plain, other])).split(1)
        turns = int(rng.integers(1, 4))
        batch = torch.cat([first, jitter_stains(second, rng).rot90(turns, (2, 3))])
        layers = self._layers(batch.contiguous(memory_format=torch.channels_last))
        cells = torch.cat(
            [functional.interpolate(each.float(), PATCH // CELL, mode="bilinear") for each in layers], 1
        )
        inside = slice((PATCH - SQUARE) // 2 // CELL, (PATCH + SQUARE) // 2 // CELL)
        upright = torch.stack([cells[0], cells[1].rot90(-turns, (1, 2))])[:, :, inside, inside]
        return upright.flatten(2).transpose(1, 2).half().cpu().numpy()

    def scores(self, window: Features, head: Head) -> Scores:
        """Labels by rows by columns, for the whole window."""
        weights = torch.tensor(head.weights).split([shape[2] for shape in self._shapes])
        layers = torch.from_numpy(window).split(self._sizes)
        total = torch.tensor(head.bias)[:, None, None]
        # The head is linear, so its few scores are enlarged in place of the many features.
        for layer, shape, part in zip(layers, self._shapes, weights, strict=True):
            scores = (layer.view(shape).float() @ part).permute(2, 0, 1)[None]
            total = total + functional.interpolate(scores, WINDOW // CELL, mode="bilinear")
        smooth = functional.avg_pool2d(total, SMOOTHING_CELLS, 1, SMOOTHING_CELLS // 2)
        return functional.interpolate(smooth, WINDOW // STRIDE, mode="bilinear")[0].numpy()

    def _as_batch(self, images: Pixels) -> Tensor:
        return torch.tensor(images, device=self._device).permute(0, 3, 1, 2) / 255

    def _layers(self, batch: Tensor) -> list[Tensor]:
        with torch.inference_mode(), fast_precision(self._device):
            layers = self._encoder(batch)
        cells = batch.shape[2] // CELL
        return [
            functional.adaptive_avg_pool2d(each, cells) if each.shape[2] > cells else each for each in layers
        ]
