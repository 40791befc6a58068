"""Batches of slices for a network. Only a batch's features are ever in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.utils.rnn import pad_sequence

from inference.kinds.diagnosis.extracting import Extractor
from inference.kinds.diagnosis.networks import Bags, SliceNetwork
from inference.kinds.diagnosis.patches import Piece
from inference.sources import Scores

# Of one slice and scale in a training step. At 7.5x, that is 60 mm² of tissue.
MOST_PATCHES = 512
PATCHES_AT_ONCE = 2048


@dataclass(frozen=True)
class Bagger:
    extractor: Extractor
    scales: Sequence[str]

    def bags(self, pieces: Sequence[Piece], rng: Generator | None = None) -> list[Bags]:
        """For each scale. With `rng`, slices are varied for training."""
        return [self._at(scale, pieces, rng) for scale in self.scales]

    def _at(self, scale: str, pieces: Sequence[Piece], rng: Generator | None) -> Bags:
        slices = []
        for piece in pieces:
            features, cells = self.extractor.features(piece, scale), self.extractor.layout(piece, scale).cells
            places = cells - cells.mean(axis=0)
            if rng:
                # A slice may lie any way up on the glass.
                kept = rng.permutation(len(cells))[:MOST_PATCHES]
                features, places = (
                    features[kept],
                    places[kept][:, rng.permutation(2)] * rng.choice([-1, 1], 2),
                )
            slices.append([features, places, np.ones(len(places))])
        padded = (
            pad_sequence([torch.from_numpy(each) for each in part], True)
            for part in zip(*slices, strict=True)
        )
        vectors, positions, present = (each.to(self.extractor.device).float() for each in padded)
        return Bags(vectors, positions, present.bool())

    @torch.inference_mode()
    def logits(self, network: SliceNetwork, pieces: Sequence[Piece]) -> Scores:
        return torch.cat([network(self.bags(batch)) for batch in self._batches(pieces)]).cpu().numpy()

    def mean_features(self, pieces: Sequence[Piece]) -> Scores:
        """Over all their patches, with the scales end to end."""
        means = []
        for scale in self.scales:
            total = sum(self.extractor.features(each, scale).sum(axis=0, dtype=np.float32) for each in pieces)
            means.append(total / sum(len(self.extractor.layout(each, scale).cells) for each in pieces))
        return np.hstack(means)

    def _batches(self, pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
        batch, longest = list[Piece](), 0
        for piece in pieces:
            length = len(self.extractor.layout(piece, self.scales[-1]).cells)
            if batch and (len(batch) + 1) * max(longest, length) > PATCHES_AT_ONCE:
                yield batch
                batch, longest = [], 0
            batch.append(piece)
            longest = max(longest, length)
        yield batch
