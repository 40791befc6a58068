"""A diagnosis model's folder. It holds all that a prediction needs, and nothing of any one patient."""

import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors.numpy import load_file as load_arrays
from safetensors.numpy import save_file as save_arrays
from safetensors.torch import load_file, save_file

from inference.checkpoints import storable
from inference.encoders import CONFIG, WEIGHTS
from inference.kinds.diagnosis.extracting import ENCODER, SEGMENTATION
from inference.kinds.diagnosis.networks import ARCHITECTURES, SliceNetwork
from inference.sources import Scores

DESCRIPTION, NETWORK, TYPICAL = "diagnosis.json", "network.safetensors", "typical.safetensors"


@dataclass(frozen=True)
class Design:
    classes: list[str]
    architecture: str
    scales: list[str]
    masks: dict[str, list[int]]  # The segmentation model's values that make each.


@dataclass(frozen=True)
class Limits:
    calibrated: bool
    temperature: float
    close_margin: float
    strangeness: float


@dataclass(frozen=True)
class Stored:
    design: Design
    limits: Limits
    network: SliceNetwork
    typical: Scores  # The mean and spread of the training slides' features.

    def save(self, folder: Path) -> None:
        (folder / DESCRIPTION).write_text(json.dumps([asdict(self.design), asdict(self.limits)]))
        save_file(storable(self.network), folder / NETWORK)
        save_arrays({"typical": self.typical}, folder / TYPICAL)

    @classmethod
    def load(cls, folder: Path) -> "Stored":
        described, limits = json.loads((folder / DESCRIPTION).read_text())
        design, weights = Design(**described), load_file(folder / NETWORK)
        scales, features = weights["mean"].shape
        network = ARCHITECTURES[design.architecture](features, scales, len(design.classes))
        network.load_state_dict(weights)
        return cls(design, Limits(**limits), network.eval(), load_arrays(folder / TYPICAL)["typical"])


def take_in(folder: Path, encoder: Path, segmentation: Path | None) -> None:
    """Give a model its own copies, so that it outlives the others and can be exported."""
    (folder / ENCODER).mkdir()
    for name in (CONFIG, WEIGHTS):
        shutil.copyfile(encoder / name, folder / ENCODER / name)
    if segmentation:
        unneeded = shutil.ignore_patterns("private", "*.onnx")
        shutil.copytree(segmentation, folder / SEGMENTATION, ignore=unneeded, copy_function=_link)


def _link(source: str, target: str) -> None:
    """A version's files never change, so many models can share them."""
    try:
        os.link(source, target)
    except OSError:  # Some network drives have no links.
        shutil.copyfile(source, target)
