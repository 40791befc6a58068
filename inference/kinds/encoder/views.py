"""Altered views of the same tissue. All chance comes from the generator, so a resumed fit sees the same."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.v2.functional import gaussian_blur

from inference.augmenting import jitter_stains

# A crop is this much wider than its views, which therefore overlap without being the same.
MARGIN = 1.4
# The size of a nucleus matters, so views zoom far less than they do for photographs.
ZOOMS = (0.8, 1.25)


def two_views(images: Tensor, side: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """From (N, 3, H, H) between 0 and 1. As in the paper, only the second is blurred."""
    first, second = (jitter_stains(_cut(images, side, rng), rng) for _ in range(2))
    return first, gaussian_blur(second, [7, 7], [rng.uniform(0.1, 1.5)])


def _cut(images: Tensor, side: int, rng: np.random.Generator) -> Tensor:
    count = len(images)
    size = rng.uniform(*ZOOMS, (count, 1, 1)) / MARGIN
    axes = np.eye(2)[rng.integers(2, size=count)]
    orientation = np.stack([axes, 1 - axes], axis=1) * rng.choice([1, -1], (count, 2, 1))
    placing = np.concatenate([orientation * size, rng.uniform(-1, 1, (count, 2, 1)) * (1 - size)], axis=2)
    grid = functional.affine_grid(torch.from_numpy(placing).to(images), [count, 3, side, side], False)
    return functional.grid_sample(images, grid, align_corners=False)
