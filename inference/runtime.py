"""Runs an image network as fast as this machine can."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from inference.devices import best_device, fast_precision
from inference.sources import Pixels, Scores

# From (N, H, W, 3) RGB bytes to an array for each output of the network.
Runner = Callable[[Pixels], list[Scores]]
# Whether the second array may stand in for the first, which is one output for all calibration images.
Agreement = Callable[[Scores, Scores], bool]


def same_values(exact: Scores, quick: Scores) -> bool:
    """For features."""
    return bool(np.linalg.norm(quick - exact) <= 0.02 * np.linalg.norm(exact))


def same_classes(exact: Scores, quick: Scores) -> bool:
    """For class scores along axis 1."""
    return bool(np.mean(exact.argmax(axis=1) == quick.argmax(axis=1)) >= 0.99)


def fast_runner(
    network: nn.Module,
    calibration: Sequence[Pixels] = (),
    *,
    agree: Agreement = same_values,
    cache: Path | None = None,
    device: torch.device | None = None,
) -> Runner:
    """`network` takes (N, 3, H, W) RGB from 0 to 1, and returns a tensor or a list of them."""
    device = device or best_device()
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def run(images: Pixels) -> list[Scores]:
        with torch.inference_mode(), fast_precision(device):
            outputs = network(torch.tensor(images, device=device).permute(0, 3, 1, 2) / 255)
        return [
            each.float().cpu().numpy() for each in ([outputs] if isinstance(outputs, Tensor) else outputs)
        ]

    return run
