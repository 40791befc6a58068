"""Bootstrap Your Own Latent (Grill et al., 2020), from lightly's parts."""

import copy
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from lightly.loss import NegativeCosineSimilarity
from lightly.models.modules import BYOLPredictionHead, BYOLProjectionHead
from lightly.models.utils import deactivate_requires_grad, update_momentum
from lightly.utils.debug import std_of_l2_normalized
from lightly.utils.scheduler import cosine_schedule
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from inference.checkpoints import storable
from inference.devices import best_device, fast_precision
from inference.encoders import CONFIG, WEIGHTS
from inference.kinds.encoder.crops import Draw
from inference.kinds.encoder.views import MARGIN, two_views
from inference.kinds.segmentation.network import as_input
from inference.learning import descend
from inference.sources import Pixels, Progress

RATE = 3e-4
MOMENTUM = 0.99
PROJECTION = 256
# Within a pretrained encoder's folder: the encoder as it was before, to compare with.
BEFORE = "before"


@dataclass(frozen=True)
class Recipe:
    encoder: str
    side: int
    batch: int
    hidden: int


RECIPES = {
    "cuda": Recipe("resnet50.a1_in1k", side=224, batch=128, hidden=4096),
    "cpu": Recipe("resnet18.a1_in1k", side=96, batch=32, hidden=1024),
}


class Backbone(nn.Module):
    """One vector for each image. It keeps timm's whole model, whose weights any `Encoder` can then load."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.model: Any = timm.create_model(f"local-dir:{folder}", pretrained=True)

    def forward(self, images: Tensor) -> Tensor:
        config = self.model.pretrained_cfg
        if config.get("fixed_input_size"):
            images = functional.interpolate(images, size=tuple(config["input_size"][1:]), mode="bilinear")
        mean, std = (images.new_tensor(config[name]).view(3, 1, 1) for name in ("mean", "std"))
        maps = self.model.forward_features((images - mean) / std)
        features: Tensor = self.model.forward_head(maps, pre_logits=True)
        return features


class Byol(nn.Module):
    def __init__(self, backbone: Backbone, hidden: int) -> None:
        super().__init__()
        projection = BYOLProjectionHead(backbone.model.head_hidden_size, hidden, PROJECTION)
        self.online = nn.Sequential(backbone, projection)
        self.prediction = BYOLPredictionHead(PROJECTION, hidden, PROJECTION)
        self.target = copy.deepcopy(self.online)
        deactivate_requires_grad(self.target)

    def forward(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, from 0 to 4, and the spread of the projections: near 1 at best, and 0 in a collapse."""
        predicted = torch.cat([self.prediction(self.online(view)) for view in (first, second)])
        aims = torch.cat([self.target(view) for view in (second, first)]).float()
        loss = 2 + 2 * NegativeCosineSimilarity()(predicted.float(), aims)
        return loss, std_of_l2_normalized(aims) * PROJECTION**0.5


def pretrain(
    start: Path,
    folder: Path,
    draw: Draw,
    recipe: Recipe,
    *,
    steps: int,
    seed: int,
    checkpoints: Path,
    progress: Progress,
    plot: Callable[[str, int, float], None],
) -> None:
    """Make `folder` an encoder folder like `start`."""
    torch.manual_seed(seed)
    device, backbone = best_device(), Backbone(start)
    byol = Byol(backbone, recipe.hidden)
    byol.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    spread = torch.zeros(())

    def batch_at(step: int) -> tuple[int, Pixels, np.random.Generator]:
        rng = np.random.default_rng([seed, step])
        return step, draw(rng, recipe.batch, round(recipe.side * MARGIN)), rng

    def loss_of(batch: tuple[int, Pixels, np.random.Generator]) -> Tensor:
        nonlocal spread
        step, images, rng = batch
        update_momentum(byol.online, byol.target, cosine_schedule(step, steps, MOMENTUM, 1))
        views = two_views(as_input(images, device), recipe.side, rng)
        with fast_precision(device):
            loss, spread = byol.forward(
                *(each.contiguous(memory_format=torch.channels_last) for each in views)
            )
        return loss

    def plot_both(step: int, loss: float) -> None:
        plot("Loss", step, loss)
        plot("Spread of the features", step, spread.item())

    descend(
        byol,
        [([each for each in byol.parameters() if each.requires_grad], RATE)],
        batch_at,
        loss_of,
        steps=steps,
        # A worker with another device has another recipe.
        checkpoint=checkpoints / f"byol-{device.type}.safetensors",
        progress=progress,
        plot=plot_both,
    )
    shutil.copyfile(start / CONFIG, folder / CONFIG)
    save_file(storable(backbone.model), folder / WEIGHTS)
    (folder / BEFORE).mkdir()
    for name in (CONFIG, WEIGHTS):
        shutil.copyfile((before_pretraining(start) or start) / name, folder / BEFORE / name)


def before_pretraining(encoder: Path) -> Path | None:
    """None unless the encoder was pretrained by `pretrain`."""
    return encoder / BEFORE if (encoder / BEFORE / WEIGHTS).is_file() else None
