"""A model's folder, and its stages joined into one painter. It sees the pixels and nothing else of a case."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import scipy
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file

from inference.kinds.segmentation.crops import CROP, MPP, STRIDE
from inference.kinds.segmentation.network import CLASSIFIER_WINDOW, Role, build
from inference.runtime import Runner, fast_runner, same_classes
from inference.sources import Pixels, Scores
from inference.sweep import ALIGN, Painter

STAGES = "stages.json"
WEIGHTS = "unet.safetensors"
HALO = CROP // 4
# In mask pixels: the context that stage two gets, and the spacing of the classifier's windows.
CELL = ALIGN // STRIDE
WINDOWS_AT_ONCE = 64
CORE = slice(HALO // STRIDE, -HALO // STRIDE)


@dataclass(frozen=True)
class Stored:
    """A stage on disk. Classes are given by position, from 0."""

    role: Role
    parent: int | None
    options: list[int]

    @property
    def weights(self) -> str:
        return WEIGHTS if self.parent is None else f"{self.role}-{self.parent}.safetensors"


def write_stages(folder: Path, classes: int, stages: Sequence[Stored]) -> None:
    (folder / STAGES).write_text(json.dumps({"classes": classes, "stages": list(map(asdict, stages))}))


def load_painter(
    folder: Path, calibration: Sequence[Pixels] = (), device: torch.device | None = None, cached: bool = True
) -> Painter:
    """A `cached` compiled graph is tuned to whichever slides first needed it."""
    cache = folder if cached else None
    described = json.loads((folder / STAGES).read_text())
    stages, runners, fixed_size = [Stored(**each) for each in described["stages"]], [], False
    for stage in stages:
        if len(stage.options) == 1:
            runners.append(Runner("none", _all_one_layer))
            continue
        network = build(stage.role, folder, len(stage.options), pretrained=False)
        network.load_state_dict(load_file(folder / stage.weights))
        fixed_size = network.encoder.fixed_size
        side = CLASSIFIER_WINDOW if stage.role == "classifier" else None
        images = [each[:side, :side] for each in calibration]
        runners.append(fast_runner(network, images, agree=same_classes, cache=cache, device=device))
    return join(described["classes"], stages, runners, fixed_size=fixed_size)


def join(classes: int, stages: Sequence[Stored], runners: Sequence[Runner], *, fixed_size: bool) -> Painter:
    def paint(image: Pixels) -> Scores:
        found = np.zeros((classes, image.shape[0] // STRIDE, image.shape[1] // STRIDE), np.float32)
        found[stages[0].options] = _shares(runners[0], image[None])[0]
        for stage, run in zip(stages[1:], runners[1:], strict=True):
            inside = found.argmax(axis=0) == stage.parent
            if not inside[CORE, CORE].any():
                continue
            if stage.role == "classifier":
                shares = _classify(run, image, inside, len(stage.options))
            elif fixed_size:
                shares = _shares(run, image[None])[0]
            else:
                shares = _segment(run, image, inside, len(stage.options))
            # The likeliest option inherits all of the parent's lead, so no stage overrules an earlier one.
            shares = shares[:, inside] / shares[:, inside].max(axis=0) * found[stage.parent][inside]
            found[stage.parent][inside] = 0
            for option, share in zip(stage.options, shares, strict=True):
                found[option][inside] = share
        return np.asarray(found / found.sum(axis=0))

    return Painter(paint, MPP, STRIDE, HALO, CROP - 2 * HALO if fixed_size else None)


def _all_one_layer(images: Pixels) -> list[Scores]:
    return [np.zeros((len(images), 1, images.shape[1] // STRIDE, images.shape[2] // STRIDE), np.float32)]


def _shares(run: Runner, images: Pixels) -> Scores:
    return np.asarray(scipy.special.softmax(run(images)[0], axis=1))


def _segment(run: Runner, image: Pixels, inside: NDArray[np.bool_], options: int) -> Scores:
    """Only the box around the parent's part of the core is computed."""
    rows, columns = (
        slice(
            (each.min() + CORE.start) // CELL * CELL - CELL,
            (each.max() + CORE.start) // CELL * CELL + 2 * CELL,
        )
        for each in np.nonzero(inside[CORE, CORE])
    )
    shares = np.zeros((options, *inside.shape), np.float32)
    shares[0] = 1
    window = image[rows.start * STRIDE : rows.stop * STRIDE, columns.start * STRIDE : columns.stop * STRIDE]
    shares[:, rows, columns] = _shares(run, window[None])[0]
    return shares


def _classify(run: Runner, image: Pixels, inside: NDArray[np.bool_], options: int) -> Scores:
    """A window on each cell that holds a nest. Neighbours are blended by how much nest they hold."""
    nest = inside.reshape(-1, CELL, inside.shape[1] // CELL, CELL).mean(axis=(1, 3))
    rim = HALO // ALIGN
    cells = np.argwhere(nest[rim:-rim, rim:-rim]) + rim
    votes = np.zeros((options, *nest.shape), np.float32)
    for start in range(0, len(cells), WINDOWS_AT_ONCE):
        rows, columns = (batch := cells[start : start + WINDOWS_AT_ONCE]).T
        corners = batch * ALIGN + (ALIGN - CLASSIFIER_WINDOW) // 2
        windows = np.stack([image[y : y + CLASSIFIER_WINDOW, x : x + CLASSIFIER_WINDOW] for y, x in corners])
        votes[:, rows, columns] = _shares(run, windows)[:, :, 0, 0].T * nest[rows, columns]
    smooth = torch.nn.functional.interpolate(torch.from_numpy(votes)[None], inside.shape, mode="bilinear")
    return np.asarray(smooth[0] + 1e-9)
