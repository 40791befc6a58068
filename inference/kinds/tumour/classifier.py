"""The network that tells a tumour patch from a benign one."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from inference.augmenting import jitter_stains
from inference.devices import best_device, fast_precision
from inference.encoders import Encoder
from inference.kinds.segmentation.network import Classifier, as_input
from inference.learning import descend
from inference.sources import Pixels, Progress

CLASSIFIER = "classifier.safetensors"
ENCODER_RATE, HEAD_RATE = 2e-4, 2e-3
BATCH = {"cpu": 16, "cuda": 64}

Labelled = tuple[Pixels, NDArray[np.intp]]


def fit_classifier(
    encoder: Path,
    draw: Callable[[np.random.Generator, int], Labelled],
    *,
    steps: int,
    seed: int,
    checkpoint: Path,
    progress: Progress,
    plot: Callable[[int, float], None],
) -> Classifier:
    """Fine-tune the whole encoder. The network's one output is the log odds of tumour."""
    torch.manual_seed(seed)
    device, network = best_device(), Classifier(Encoder(encoder, pretrained=True), 1)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def batch_at(step: int) -> tuple[Labelled, np.random.Generator]:
        rng = np.random.default_rng([seed, step])
        images, classes = draw(rng, BATCH[device.type])
        turned = [np.rot90(each[:: rng.choice([1, -1])], int(rng.integers(4))) for each in images]
        return (np.stack(turned), classes), rng

    def loss_of(batch: tuple[Labelled, np.random.Generator]) -> Tensor:
        (images, classes), rng = batch
        inputs = jitter_stains(as_input(images, device), rng).contiguous(memory_format=torch.channels_last)
        with fast_precision(device):
            logits = network(inputs).flatten().float()
        return functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(classes).to(logits))

    rates = [(network.encoder.parameters(), ENCODER_RATE), (network.head.parameters(), HEAD_RATE)]
    descend(
        network, rates, batch_at, loss_of, steps=steps, checkpoint=checkpoint, progress=progress, plot=plot
    )
    return network.eval()


def load_classifier(folder: Path) -> Classifier:
    network = Classifier(Encoder(folder, pretrained=False), 1)
    network.load_state_dict(load_file(folder / CLASSIFIER))
    return network.eval()
