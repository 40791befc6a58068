"""Colour changes that imitate other labs' stains and scanners."""

import numpy as np
import torch
from torch import Tensor

# Optical densities of haematoxylin, eosin and DAB in red, green and blue (Ruifrok and Johnston, 2001).
STAINS = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])


def jitter_stains(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Vary each image of a batch (N, 3, H, W, from 0 to 1). Glass stays close to white."""
    count = len(images)
    strengths = np.exp(rng.uniform(-0.35, 0.35, (count, 3, 1)) + rng.uniform(-0.35, 0.35, (count, 1, 1)))
    hues = STAINS + rng.normal(0, 0.08, (count, 3, 3))
    saturation = rng.uniform(0.6, 1.3, (count, 1, 1))
    fade = saturation * np.eye(3) + (1 - saturation) / 3
    mixing = torch.from_numpy(np.linalg.inv(STAINS) @ (strengths * hues) @ fade).to(images)
    lamp = rng.uniform(0.92, 1.06, (count, 1, 1, 1)) + rng.uniform(-0.02, 0.02, (count, 3, 1, 1))
    density = torch.einsum("nchw,ncd->ndhw", images.clamp(min=1 / 255).log(), mixing)
    return (density.exp() * torch.from_numpy(lamp).to(images)).clamp(0, 1)
