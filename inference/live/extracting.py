"""Features of a frozen encoder for a window of a slide, and the scores that a head gives them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inference.devices import best_device, fast_precision
from inference.encoders import Encoder
from inference.features import Features
from inference.ridge import Floats, Head
from inference.sources import Pixels

MPP = 1.0
STRIDE = 8
TILE = 512
HALO = 64
WINDOW = TILE + 2 * HALO
SMOOTHING = 5


class Extractor:
    """A window's features are one flat array, with each layer at its own stride."""

    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        self._encoder = Encoder(folder, pretrained=True, coarsest=16).eval()
        self._encoder.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._shapes = [each.shape for each in self._layers(np.zeros((WINDOW, WINDOW, 3), np.uint8))]

    def features(self, window: Pixels) -> Features:
        return torch.cat([each.flatten() for each in self._layers(window)]).half().cpu().numpy()

    def at(self, features: Features, places: Floats) -> Floats:
        """A row for each place, which is x and y in pixels of the window."""
        grid = torch.tensor(places * 2 / WINDOW - 1, dtype=torch.float32)[None, None]
        columns = [
            functional.grid_sample(each.permute(2, 0, 1)[None], grid, align_corners=False)[0, :, 0]
            for each in self._unpack(features)
        ]
        return torch.cat(columns).T.numpy()

    def scores(self, features: Features, head: Head) -> Floats:
        """Rows by columns by labels, for the tile inside the window."""
        weights = torch.tensor(head.weights).split([shape[2] for shape in self._shapes])
        total = torch.tensor(head.bias)[:, None, None]
        # The head is linear, so its few scores are enlarged in place of the many features.
        for layer, part in zip(self._unpack(features), weights, strict=True):
            scores = (layer @ part).permute(2, 0, 1)[None]
            total = total + functional.interpolate(scores, WINDOW // STRIDE, mode="bilinear")
        smooth = functional.avg_pool2d(total, SMOOTHING, 1, SMOOTHING // 2)
        inside = slice(HALO // STRIDE, -HALO // STRIDE)
        return smooth[0, :, inside, inside].permute(1, 2, 0).numpy()

    def _layers(self, window: Pixels) -> list[Tensor]:
        image = torch.tensor(window[None], device=self._device).permute(0, 3, 1, 2) / 255
        with torch.inference_mode(), fast_precision(self._device):
            layers = self._encoder(image)
        pooled = [
            functional.adaptive_avg_pool2d(each, min(each.shape[2], WINDOW // STRIDE)) for each in layers
        ]
        return [each[0].permute(1, 2, 0) for each in pooled]

    def _unpack(self, features: Features) -> list[Tensor]:
        parts = torch.from_numpy(features).float().split([shape.numel() for shape in self._shapes])
        return [part.view(shape) for part, shape in zip(parts, self._shapes, strict=True)]
