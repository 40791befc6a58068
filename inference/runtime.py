"""Runs an image network as fast as this machine can, without changing its answers."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache as once
from pathlib import Path
from uuid import uuid4

import numpy as np
import torch
from scipy.special import softmax
from torch import nn

from inference.compiling import INPUT, FromBytes, export, open_session, planes, quantise
from inference.devices import best_device, fast_precision
from inference.sources import Pixels, Scores

logger = logging.getLogger(__name__)

# Whether the second array may stand in for the first, which is one output for a batch of images.
Agreement = Callable[[Scores, Scores], bool]


@dataclass(frozen=True)
class Runner:
    """From (N, H, W, 3) RGB bytes to an array for each output of the network."""

    engine: str  # "torch", "float32" or "int8"
    run: Callable[[Pixels], list[Scores]]

    def __call__(self, images: Pixels) -> list[Scores]:
        return self.run(images)


def same_values(exact: Scores, quick: Scores, within: float = 0.02) -> bool:
    """For features."""
    return bool(np.linalg.norm(quick - exact) <= within * np.linalg.norm(exact))


def same_classes(exact: Scores, quick: Scores) -> bool:
    """For logits along axis 1. Few may change class, and those must have been close to a tie."""
    if exact[:, 0].size < 1000:  # So few choices, such as one for each image, could agree by luck.
        return same_values(exact, quick)
    if not same_values(exact, quick, within=0.1):
        return False
    truth = np.moveaxis(softmax(exact, axis=1), 1, -1).reshape(-1, exact.shape[1])
    exact_classes, quick_classes = exact.argmax(axis=1).ravel(), quick.argmax(axis=1).ravel()

    def expected_dice(classes: Pixels) -> Scores:
        chosen = classes[:, None] == np.arange(truth.shape[1])
        dice: Scores = 2 * (truth * chosen).sum(axis=0) / (truth + chosen).sum(axis=0).clip(min=1)
        return dice

    loss = expected_dice(exact_classes) - expected_dice(quick_classes)
    return bool(
        np.mean(exact_classes == quick_classes) >= 0.97
        and loss[np.union1d(exact_classes, quick_classes)].mean() <= 0.0025
    )


def fast_runner(
    network: nn.Module,
    calibration: Sequence[Pixels] = (),
    *,
    agree: Agreement = same_values,
    cache: Path | None = None,
    device: torch.device | None = None,
    exact: bool = False,
) -> Runner:
    """`network` takes (N, 3, H, W) RGB from 0 to 1, and returns a tensor or a list of them.

    On a processor, and given calibration images of one size, it is compiled. Half of the images set the
    ranges of int8. On the other half it must `agree` with torch in float32, or else float32 is used.
    A graph from the folder `cache` is checked in the same way, as the slide and processor may be new.
    An `exact` runner keeps to float32.
    """
    device = device or best_device()
    module = FromBytes(network).eval()
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type != "cpu" or len(calibration) < 2:
        return _in_torch(module, device, exact=exact)

    reference = _in_torch(module, device, exact=True)
    held_out = np.stack(calibration[1::2])
    checks = [(held_out, reference(held_out))]
    # A trace can freeze a size, so another is tried too, unless the network itself takes only one.
    with suppress(RuntimeError, AssertionError):
        wide = np.hstack(calibration[:2])[None]
        checks.append((wide, reference(wide)))

    def passes(runner: Runner) -> bool:
        found = [runner(images) for images, _ in checks]
        shapes = [[each.shape for each in outputs] for outputs in found]
        expected = [[each.shape for each in outputs] for _, outputs in checks]
        return shapes == expected and all(map(agree, checks[0][1], found[0]))

    stored = cache / f"{_fingerprint(module)}.onnx" if cache else None
    exported = once(lambda: export(module, calibration[0]))
    ways: list[tuple[str, Callable[[], bytes]]] = [
        *([("int8", stored.read_bytes)] if stored and stored.exists() else []),
        ("int8", lambda: quantise(exported(), calibration[::2])),
        ("float32", exported),
    ]
    for engine, make in ways[-1:] if exact else ways:
        try:
            runner = _in_onnx(engine, graph := make())
            if passes(runner):
                if stored and engine == "int8":
                    _store(graph, stored)
                return runner
        except Exception as error:  # A damaged cache or an unknown operator. These errors share no base.
            logger.warning("The network cannot run in %s, and may be slower: %s", engine, error)
    return _in_torch(module, device, exact=exact)


def _in_torch(module: FromBytes, device: torch.device, *, exact: bool = False) -> Runner:
    def run(images: Pixels) -> list[Scores]:
        with torch.inference_mode(), nullcontext() if exact else fast_precision(device):
            outputs = module(torch.tensor(images, device=device).permute(0, 3, 1, 2))
        return [each.float().cpu().numpy() for each in outputs]

    return Runner("torch", run)


def _in_onnx(engine: str, graph: bytes) -> Runner:
    session = open_session(graph)
    return Runner(engine, lambda images: list(session.run(None, {INPUT: planes(images)})))


def _fingerprint(module: nn.Module) -> str:
    digest = hashlib.sha256(repr(module).encode())
    for weights in module.state_dict().values():
        digest.update(weights.numpy().tobytes())
    return digest.hexdigest()[:16]


def _store(graph: bytes, path: Path) -> None:
    """Whole or not at all, since another worker may be reading it."""
    unfinished = path.with_stem(uuid4().hex)
    with suppress(OSError):
        unfinished.write_bytes(graph)
        unfinished.replace(path)
