"""The U-Net, and its folder on disk."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from scipy.special import softmax
from torch import Tensor, nn
from torch.nn import functional

from inference.encoders import CONFIG, Encoder
from inference.kinds.segmentation.crops import CROP, MPP, STRIDE
from inference.runtime import fast_runner, same_classes
from inference.sources import Pixels, Scores
from inference.sweep import Painter

WEIGHTS = "unet.safetensors"
WIDTH = 64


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


def place(network: UNet, device: torch.device) -> UNet:
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def save_network(network: UNet, encoder_folder: Path, folder: Path) -> None:
    """Store all that prediction needs, so that it never downloads anything."""
    shutil.copyfile(encoder_folder / CONFIG, folder / CONFIG)
    save_file(
        {name: each.cpu().contiguous() for name, each in network.state_dict().items()}, folder / WEIGHTS
    )


def load_painter(
    folder: Path, calibration: Sequence[Pixels] = (), device: torch.device | None = None
) -> Painter:
    weights = load_file(folder / WEIGHTS)
    network = UNet(Encoder(folder, pretrained=False), classes=len(weights["head.bias"]))
    network.load_state_dict(weights)
    run = fast_runner(network, calibration, agree=same_classes, cache=folder, device=device)

    def paint(image: Pixels) -> Scores:
        return softmax(run(image[None])[0][0], axis=0)

    if network.encoder.fixed_size:
        return Painter(paint, MPP, STRIDE, halo=CROP // 4, fixed_core=CROP // 2)
    return Painter(paint, MPP, STRIDE, halo=CROP // 2)
