"""A pretrained encoder that takes masks as further colours, and gives one vector for a patch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.kinds.diagnosis.patches import MASKS
from workspace.errors import UserError


class PatchEncoder(nn.Module):
    """Takes RGB and then a channel for each mask, all from 0 to 1. Empty masks change nothing."""

    body: Any
    mean: Tensor
    std: Tensor

    def __init__(self, folder: Path, masks: Sequence[str]) -> None:
        super().__init__()
        self.body = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
        config = self.body.pretrained_cfg
        self.fixed_size = tuple(config["input_size"][1:]) if config.get("fixed_input_size") else None
        for name, neutral in (("mean", 0.0), ("std", 1.0)):
            self.register_buffer(name, torch.tensor([*config[name], *[neutral] * len(masks)]).view(-1, 1, 1))
        if masks:
            first = [each for each in self.modules() if isinstance(each, nn.Conv2d) and each.in_channels == 3]
            if not first:
                raise UserError("This encoder cannot take masks. Choose another, or train without masks.")
            for layer in first:
                _widen(layer, masks)

    def forward(self, images: Tensor) -> Tensor:
        if self.fixed_size:
            images = functional.interpolate(images, size=self.fixed_size, mode="bilinear")
        features: Tensor = self.body((images - self.mean) / self.std)
        return features


def _widen(layer: nn.Conv2d, masks: Sequence[str]) -> None:
    """Each mask has random kernels as strong as the colours'. They never vary, so features can be cached."""
    colours = layer.weight.detach()
    strength = colours.square().mean(dim=(1, 2, 3), keepdim=True).sqrt()
    drawn = [np.random.RandomState(MASKS.index(mask)).normal(size=colours[:, :1].shape) for mask in masks]
    layer.weight = nn.Parameter(
        torch.cat([colours, *(torch.tensor(each).float() * strength for each in drawn)], 1)
    )
    layer.in_channels += len(masks)
