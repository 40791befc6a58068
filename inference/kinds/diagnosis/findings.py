"""What a diagnosis model stores about a slide. Probabilities are in the order of `Finding.classes`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

FINDING_FILE = "finding.json"

Box = tuple[float, float, float, float]  # Left, top, right and bottom, in slide pixels.


class SliceFinding(TypedDict):
    number: int  # The slice's own.
    box: Box
    probabilities: list[float]


class Region(TypedDict):
    slice: int
    box: Box
    influence: float  # As a share of the strongest region's.


@dataclass(frozen=True)
class Finding:
    classes: list[str]  # Keys of `CLASS_NAMES`, mildest first. A model lacks those that it never saw.
    probabilities: list[float]  # Those of the most severe slice.
    slices: list[SliceFinding]
    regions: list[Region]  # What spoke most for the class, strongest first.
    embedding: list[float]  # Of length 1. Within one version, the dot product measures similarity.
    close_call: bool
    unlike_training: bool
    calibrated: bool  # False if the model had no validation case to calibrate on.

    @property
    def predicted(self) -> str:
        return self.classes[int(np.argmax(self.probabilities))]

    @property
    def uncertain(self) -> bool:
        return self.close_call or self.unlike_training


def write_finding(folder: Path, finding: Finding) -> None:
    (folder / FINDING_FILE).write_text(json.dumps(asdict(finding)))


def read_finding(folder: Path) -> Finding:
    """From a prediction's folder."""
    return Finding(**json.loads((folder / FINDING_FILE).read_text()))
