"""What a tumour model stores about a slide, beside its heatmap."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict

CALL_FILE = "call.json"
# In the order of a model's classes.
CLASS_NAMES = {"benign": "Benign", "tumour": "Tumour"}
BENIGN, TUMOUR = CLASS_NAMES
THRESHOLD = 0.5
CLOSE = 0.15


Box = tuple[float, float, float, float]  # Left, top, right and bottom, in slide pixels.


class Region(TypedDict):
    box: Box
    mm2: float
    probability: float  # The mean of its patches.


@dataclass(frozen=True)
class Call:
    # The forest's vote for tumour, which is not calibrated. None without a forest, or without tissue.
    probability: float | None
    tumour_mm2: float
    regions: list[Region]  # The largest few, largest first.
    features: dict[str, float]

    @property
    def predicted(self) -> str | None:
        if self.probability is None:
            return None
        return TUMOUR if self.probability >= THRESHOLD else BENIGN

    @property
    def close_call(self) -> bool:
        return self.probability is not None and abs(self.probability - THRESHOLD) < CLOSE


def write_call(folder: Path, call: Call) -> None:
    (folder / CALL_FILE).write_text(json.dumps(asdict(call)))


def read_call(folder: Path) -> Call:
    """From a prediction's folder."""
    return Call(**json.loads((folder / CALL_FILE).read_text()))
