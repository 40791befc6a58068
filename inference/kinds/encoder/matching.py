"""A score for an encoder that needs no labels."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from inference.devices import best_device, fast_precision
from inference.kinds.encoder.byol import BEFORE, Backbone
from inference.kinds.encoder.crops import Draw
from inference.kinds.encoder.views import MARGIN, two_views
from inference.kinds.segmentation.network import as_input
from inference.sources import Progress

BATCHES, BATCH, SIDE = 8, 32, 96


@torch.inference_mode()
def views_matched(folder: Path, draw: Draw, progress: Progress) -> tuple[float, float]:
    """The share of crops whose first view is nearest to their own second one, after and before pretraining.

    Every version gets the same views of the same slides.
    """
    device, rng = best_device(), np.random.default_rng(0)
    backbones = [Backbone(each).to(device).eval() for each in (folder, folder / BEFORE)]
    features: list[list[torch.Tensor]] = [[], []]
    for done in range(1, BATCHES + 1):
        views = two_views(as_input(draw(rng, BATCH, round(SIDE * MARGIN)), device), SIDE, rng)
        for backbone, found in zip(backbones, features, strict=True):
            with fast_precision(device):
                found.append(torch.stack([backbone(view) for view in views]).float().cpu())
        progress(done / BATCHES)
    after, before = (_matched(torch.cat(found, dim=1)) for found in features)
    return after, before


def _matched(features: torch.Tensor) -> float:
    first, second = functional.normalize(features - features.mean(dim=1, keepdim=True), dim=2)
    return float(((first @ second.T).argmax(dim=1) == torch.arange(len(first))).float().mean())
