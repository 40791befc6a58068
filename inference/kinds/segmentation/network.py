"""The networks of the stages."""

from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.encoders import Encoder
from inference.kinds.segmentation.crops import STRIDE
from inference.sources import Pixels

Role = Literal["layers", "nests", "classifier"]

WIDTH = 64
# Nests are told by their cells. Without the encoder's last level, their U-Nets are smaller and quicker.
NESTS_COARSEST = 16
CLASSIFIER_WINDOW = 100


def _block(inputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, WIDTH, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(WIDTH), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Class scores at a quarter of the input's size, which halves the cost of a full-size output."""

    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        *skips, deepest = encoder.channels
        self.bottom = _block(deepest, 1)
        self.skips = nn.ModuleList(_block(channels, 1) for channels in reversed(skips))
        self.merges = nn.ModuleList(_block(2 * WIDTH, 3) for _ in skips)
        self.head = nn.Conv2d(WIDTH, classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        features = self.encoder(images)
        merged = self.bottom(features.pop())
        for skip, merge in zip(self.skips, self.merges, strict=True):
            finer = skip(features.pop())
            merged = merge(torch.cat([_resize(merged, *finer.shape[2:]), finer], dim=1))
        return _resize(self.head(merged), images.shape[2] // STRIDE, images.shape[3] // STRIDE)


def _resize(maps: Tensor, height: int, width: int) -> Tensor:
    return functional.interpolate(maps, size=(height, width), mode="bilinear")


def as_input(images: Pixels, device: torch.device) -> Tensor:
    """(N, H, W, 3) bytes as a channels-last batch from 0 to 1."""
    return torch.tensor(images, device=device).permute(0, 3, 1, 2) / 255


class Classifier(nn.Module):
    """Class scores for a whole window, as a map of one pixel."""

    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Conv2d(encoder.channels[-1], classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        scores: Tensor = self.head(self.encoder(images)[-1].mean(dim=(2, 3), keepdim=True))
        return scores


def build(role: Role, encoder_folder: Path, classes: int, *, pretrained: bool) -> UNet | Classifier:
    coarsest = NESTS_COARSEST if role == "nests" else None
    encoder = Encoder(encoder_folder, pretrained=pretrained, coarsest=coarsest)
    return (Classifier if role == "classifier" else UNet)(encoder, classes)
