"""The training loop of every network: its schedule, checkpoints, curve and progress."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import TypeVar

import torch
from torch import Tensor, nn

from inference.checkpoints import resume, save_checkpoint
from inference.sources import Progress
from workspace.errors import UserError

Batch = TypeVar("Batch")

CHECKPOINT_SECONDS = 30
CURVE_POINTS = 60


def warm_then_fade(done: float) -> float:
    """The share of the peak learning rate, once this share of the steps is done."""
    return _warming(done) * (1 + math.cos(math.pi * done)) / 2


def warm_then_step(done: float) -> float:
    return _warming(done) / 2.0 ** ((done >= 0.5) + (done >= 0.75))


def _warming(done: float) -> float:
    return min(1, 0.1 + 9 * done)


def descend(
    network: nn.Module,
    rates: Sequence[tuple[Iterable[nn.Parameter], float]],
    batch_at: Callable[[int], Batch],
    loss_of: Callable[[Batch], Tensor],
    *,
    steps: int,
    checkpoint: Path,
    progress: Progress,
    plot: Callable[[int, float], None],
    schedule: Callable[[float], float] = warm_then_fade,
    after_step: Callable[[int], None] = lambda done: None,
) -> None:
    """Train with AdamW, from the checkpoint if there is one. `rates` are peak learning rates.

    `batch_at` runs a step ahead on another thread. If its batch depends on the step alone, a resumed fit
    ends with the very weights of an unbroken one. `after_step` gets the number of steps done, before they are
    checkpointed.
    """
    optimiser = torch.optim.AdamW([{"params": list(each)} for each, _ in rates], fused=True)
    first = resume(checkpoint, network.train(), optimiser)
    if first == steps:
        return
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    losses, saved_at = [], time.monotonic()
    with ThreadPoolExecutor(1) as reading:
        upcoming = reading.submit(batch_at, first)
        for step in range(first, steps):
            batch, done = upcoming.result(), step + 1
            if done < steps:
                upcoming = reading.submit(batch_at, done)
            for group, (_, rate) in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * schedule(step / steps)
            for norm in norms:
                # A plain mean at first, or the starting statistics would linger through a short run.
                norm.momentum = max(0.1, 1 / done)
            loss = loss_of(batch)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            losses.append(loss.item())
            if not math.isfinite(losses[-1]):
                raise UserError("The training broke down. Try another encoder.")
            if done == steps or done % math.ceil(steps / CURVE_POINTS) == 0:
                plot(done, fmean(losses))
                losses.clear()
            after_step(done)
            if done in (steps // 4, steps) or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, done, network, optimiser if done < steps else None)
                saved_at = time.monotonic()
            progress(done / steps)
