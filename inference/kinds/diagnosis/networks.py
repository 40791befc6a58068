"""From the patch features of a slice to its class: ScATNet, and attention MIL as a baseline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, FEED_FORWARD, UNITS = 128, 4, 512, 2
# The longest wave of the positional embedding is about this many patches, times two pi.
LONGEST_WAVE = 100
QUERIES_AT_ONCE = 512


class Bags(NamedTuple):
    """The patches of some slices at one scale, padded to one length."""

    features: Tensor  # (slices, patches, features)
    places: Tensor  # (slices, patches, 2), in patches from the slice's middle.
    present: Tensor  # (slices, patches)


class SliceNetwork(nn.Module, ABC):
    # Of the training patches' features, for each scale.
    mean: Tensor
    std: Tensor

    def __init__(self, features: int, scales: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(scales, features))
        self.register_buffer("std", torch.ones(scales, features))
        self.projections = nn.ModuleList(nn.Linear(features, WIDTH) for _ in range(scales))
        self.head = nn.Linear(scales * WIDTH, classes)

    def project(self, scale: int, bags: Bags) -> Tensor:
        projected: Tensor = self.projections[scale]((bags.features - self.mean[scale]) / self.std[scale])
        return projected

    @abstractmethod
    def pool(self, scale: int, bags: Bags) -> Tensor:
        """One vector of WIDTH for each slice."""

    @abstractmethod
    def attention(self, scale: int, bags: Bags) -> Tensor:
        """The share that each patch has of one slice's attention."""

    def join(self, vectors: Tensor) -> Tensor:
        """Lets the scales of (slices, scales, WIDTH) inform each other."""
        return vectors

    def embed(self, scales: Sequence[Bags]) -> Tensor:
        return self.join(torch.stack([self.pool(*each) for each in enumerate(scales)], dim=1)).flatten(1)

    def forward(self, scales: Sequence[Bags]) -> Tensor:
        logits: Tensor = self.head(self.embed(scales))
        return logits


class Unit(nn.Module):
    """A transformer unit. torch's own gives attention only as one matrix, too large for an excision."""

    def __init__(self) -> None:
        super().__init__()
        self.to_heads = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.from_heads = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, FEED_FORWARD), nn.ReLU(), nn.Linear(FEED_FORWARD, WIDTH)
        )

    def _heads(self, tokens: Tensor) -> list[Tensor]:
        """Queries, keys and values."""
        return list(self.to_heads(tokens).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4))

    def forward(self, tokens: Tensor, present: Tensor | None = None) -> Tensor:
        queries, keys, values = self._heads(tokens)
        seen = None if present is None else present[:, None, None]
        mixed = functional.scaled_dot_product_attention(queries, keys, values, seen)
        tokens = tokens + self.from_heads(mixed.transpose(1, 2).flatten(2))
        return torch.add(tokens, self.feed_forward(tokens))

    def pass_back(self, tokens: Tensor, shares: Tensor) -> Tensor:
        """Attention rollout for one slice: half of each output's share goes to what it attends to."""
        queries, keys, _ = (each[0] for each in self._heads(tokens))
        received = torch.zeros_like(shares)
        for some, theirs in zip(
            queries.split(QUERIES_AT_ONCE, 1), shares.split(QUERIES_AT_ONCE), strict=True
        ):
            received += theirs @ (some @ keys.mT * keys.shape[-1] ** -0.5).softmax(dim=-1).mean(dim=0)
        return (shares + received) / 2


class ScATNet(SliceNetwork):
    def __init__(self, features: int, scales: int, classes: int) -> None:
        super().__init__(features, scales, classes)
        self.patch_units = nn.ModuleList(Unit() for _ in range(scales * UNITS))
        self.scale_places = nn.Parameter(torch.randn(scales, WIDTH) * 0.02)
        self.scale_units = nn.Sequential(*(Unit() for _ in range(UNITS)), nn.LayerNorm(WIDTH))

    def _units(self, scale: int) -> list[Unit]:
        return [each for each in self.patch_units if isinstance(each, Unit)][scale * UNITS :][:UNITS]

    def _stages(self, scale: int, bags: Bags) -> list[Tensor]:
        """The tokens before each unit, and after the last."""
        stages = [self.project(scale, bags) + sinusoids(bags.places)]
        for unit in self._units(scale):
            stages.append(unit(stages[-1], bags.present))
        return stages

    def pool(self, scale: int, bags: Bags) -> Tensor:
        present = bags.present[..., None]
        return (self._stages(scale, bags)[-1] * present).sum(dim=1) / present.sum(dim=1)

    def attention(self, scale: int, bags: Bags) -> Tensor:
        shares = bags.present[0] / bags.present.sum()
        for unit, tokens in reversed(list(zip(self._units(scale), self._stages(scale, bags), strict=False))):
            shares = unit.pass_back(tokens, shares)
        return shares

    def join(self, vectors: Tensor) -> Tensor:
        joined: Tensor = self.scale_units(vectors + self.scale_places)
        return joined


class AttentionMIL(SliceNetwork):
    """Gated attention pooling (Ilse et al., 2018) at each scale. No patch sees another, or its own place."""

    def __init__(self, features: int, scales: int, classes: int) -> None:
        super().__init__(features, scales, classes)
        self.gates = nn.ModuleList(nn.Linear(WIDTH, 2 * WIDTH) for _ in range(scales))
        self.scores = nn.ModuleList(nn.Linear(WIDTH, 1) for _ in range(scales))

    def _weigh(self, scale: int, bags: Bags) -> tuple[Tensor, Tensor]:
        patches = self.project(scale, bags).relu()
        signal, gate = self.gates[scale](patches).chunk(2, dim=-1)
        scores = self.scores[scale](signal.tanh() * gate.sigmoid())[..., 0]
        return patches, scores.masked_fill(~bags.present, -torch.inf).softmax(dim=1)

    def pool(self, scale: int, bags: Bags) -> Tensor:
        patches, weights = self._weigh(scale, bags)
        return (weights[..., None] * patches).sum(dim=1)

    def attention(self, scale: int, bags: Bags) -> Tensor:
        return self._weigh(scale, bags)[1][0]


ARCHITECTURES: dict[str, type[ScATNet | AttentionMIL]] = {"scatnet": ScATNet, "mil": AttentionMIL}


def sinusoids(places: Tensor) -> Tensor:
    """Half of the width for each axis, since slices differ in shape and an index would mean no one place."""
    rates = LONGEST_WAVE ** -torch.linspace(0, 1, WIDTH // 4, device=places.device)
    angles = (places[..., None] * rates).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)
