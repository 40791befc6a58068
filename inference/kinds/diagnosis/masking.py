"""Tissue masks of slices, predicted from the pixels alone by a segmentation model."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from inference.features import FeatureStore, fingerprint
from inference.kinds.diagnosis.patches import Piece
from inference.kinds.segmentation.cascade import load_painter
from inference.kinds.segmentation.crops import MPP, STRIDE
from inference.masks import TILE, UNSWEPT
from inference.painting import calibration_images
from inference.sources import Pixels, Progress
from inference.sweep import Painter, sweep


@dataclass(frozen=True)
class SliceMasks:
    classes: Pixels  # The segmentation model's values, over the slice's box and a rim of nothing.
    corner: NDArray[np.intp]  # In mask pixels.
    scale: tuple[float, float]
    channels: Pixels  # For each value, 0 or 255 in each mask.

    def sample(self, slide_x: NDArray[np.float64], slide_y: NDArray[np.float64]) -> Pixels:
        """Shaped (rows, columns, masks)."""
        x = (slide_x // self.scale[0]).astype(int) - self.corner[0]
        y = (slide_y // self.scale[1]).astype(int) - self.corner[1]
        values = self.classes.take(y, 0, mode="clip").take(x, 1, mode="clip")
        return np.asarray(self.channels.take(values, 0))


class Masker:
    """All of a slice's classes are cached together, so another choice of masks or scales sweeps nothing."""

    def __init__(
        self, folder: Path, values: Mapping[str, Sequence[int]], store: FeatureStore, device: torch.device
    ) -> None:
        """`values` has, for each mask, those of the segmentation model in `folder` that make it."""
        self._folder, self._store, self._device = folder, store, device
        self._weights = fingerprint(folder)
        self.key = f"{self._weights} {list(values.items())}"
        self._channels = np.stack([np.isin(range(256), each) * np.uint8(255) for each in values.values()], 1)
        self._painter: Painter | None = None

    def expect(self, pieces: Sequence[Piece]) -> None:
        """Compile the networks, if enough of these slices have yet to be swept."""
        sources = {
            each.slide: each.source for each in pieces if not self._store.has(each.slide, self._key(each))
        }
        if sources and not self._painter:
            images = calibration_images(list(sources.values()), MPP)
            # A kept graph may have been tuned to a test patient, and would then paint training slides.
            self._painter = load_painter(self._folder, images, self._device, cached=False)

    def masks(self, piece: Piece, progress: Progress) -> SliceMasks:
        scale = piece.source.downsample(MPP * STRIDE)
        first, last = (np.reshape(piece.outline.bounds, (2, 2)) // scale).astype(np.intp)
        start, stop = first - 1, last + 2

        def compute() -> Pixels:
            self._painter = self._painter or load_painter(self._folder, (), self._device)
            # Whole tiles reach past the box.
            classes = np.zeros((stop - start + 2 * TILE)[::-1], np.uint8)
            for tile in sweep(piece.source, piece.outline, self._painter, progress):
                x, y = np.multiply(tile.place, TILE) - start + TILE
                classes[y : y + TILE, x : x + TILE] = tile.classes(UNSWEPT)
            # As they are, the classes would take three times the room of the features.
            return np.frombuffer(zlib.compress(classes[TILE:-TILE, TILE:-TILE].tobytes()), np.uint8)

        packed = self._store.get(piece.slide, self._key(piece), compute).tobytes()
        classes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape((stop - start)[::-1])
        return SliceMasks(classes, start, scale, self._channels)

    def _key(self, piece: Piece) -> str:
        return f"classes {self._weights} {piece.key}"
