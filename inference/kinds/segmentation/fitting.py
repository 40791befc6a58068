"""Trains the U-Net on marked pixels. What nobody marked is unknown and adds nothing to the loss."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.augmenting import jitter_stains
from inference.devices import best_device, fast_precision
from inference.encoders import Encoder, fetch_encoder
from inference.kinds.segmentation.crops import Crops
from inference.kinds.segmentation.network import UNet, as_input, place, save_network
from inference.kinds.segmentation.regions import MarkedSlide
from inference.sources import Progress
from workspace.errors import UserError

BATCH = 8
# A few marks must not wash out what the encoder already knows, so it learns more slowly.
ENCODER_RATE = 3e-4
DECODER_RATE = 2e-3


def fit(
    slides: Sequence[MarkedSlide],
    labels: Sequence[str],
    folder: Path,
    *,
    encoder: str,
    steps: int,
    seed: int,
    progress: Progress,
) -> list[float]:
    """Save a network for `labels` in `folder`, and return the loss of each step."""
    progress(0)
    encoder_folder = fetch_encoder(encoder)
    device = best_device()
    torch.manual_seed(seed)
    colours = np.random.default_rng([seed, 1])
    network = place(UNet(Encoder(encoder_folder, pretrained=True), len(labels)), device).train()
    decoder = [each for name, each in network.named_parameters() if not name.startswith("encoder.")]
    optimiser = torch.optim.AdamW(
        [
            {"params": network.encoder.parameters(), "lr": ENCODER_RATE},
            {"params": decoder, "lr": DECODER_RATE},
        ],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _warm_then_fade(step / steps))
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    losses = []
    with closing(Crops(slides, labels, seed)) as crops, ThreadPoolExecutor(1) as reading:
        upcoming = reading.submit(crops.batch, BATCH)
        for step in range(steps):
            images, targets = upcoming.result()
            upcoming = reading.submit(crops.batch, BATCH)
            for norm in norms:
                # A plain mean at first, or the starting statistics would linger through a short run.
                norm.momentum = max(0.1, 1 / (step + 1))
            inputs = jitter_stains(as_input(images, device), colours)
            with fast_precision(device):
                scores = network(inputs.contiguous(memory_format=torch.channels_last))
            loss = marked_loss(scores.float(), torch.tensor(targets, device=device))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
            if not math.isfinite(losses[-1]):
                raise UserError(f"Training with the encoder {encoder} broke down. Try another encoder.")
            progress((step + 1) / steps)
    save_network(network, encoder_folder, folder)
    return losses


def marked_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy over marked pixels, in which each class weighs the same however much of it is marked."""
    marked = targets > 0
    classes = targets[marked].long() - 1
    losses = functional.cross_entropy(
        scores.permute(0, 2, 3, 1)[marked], classes, reduction="none", label_smoothing=0.05
    )
    weights = 1 / torch.bincount(classes)[classes]
    return (losses * weights).sum() / weights.sum()


def _warm_then_fade(done: float) -> float:
    return min(1, 0.1 + 9 * done) * (1 + math.cos(math.pi * done)) / 2
