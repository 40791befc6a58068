"""The curves of a training, in a file that the page reads meanwhile and a resumed training goes on with."""

import json
import math
import time
from pathlib import Path

FILE = "curves.json"
MAX_POINTS = 400
SAVE_SECONDS = 0.5

Curves = dict[str, list[tuple[int, float]]]


def read_curves(folder: Path) -> tuple[Curves, float]:
    """With the seconds of training that they took."""
    try:
        saved = json.loads((folder / FILE).read_text())
    except (FileNotFoundError, json.JSONDecodeError):  # A power cut can leave the file empty.
        return {}, 0
    return saved["curves"], saved["seconds"]


class CurveLog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._curves, earlier = read_curves(folder)
        self.resumed = bool(self._curves)
        self._began = time.monotonic() - earlier
        self._saved_at = -math.inf

    @property
    def seconds(self) -> float:
        """Including those of earlier attempts."""
        return time.monotonic() - self._began

    @property
    def curves(self) -> Curves:
        """Thinned evenly, back from the latest point."""
        return {
            name: points[:: -math.ceil(len(points) / MAX_POINTS)][::-1]
            for name, points in self._curves.items()
        }

    def plot(self, name: str, step: int, value: float) -> None:
        if not math.isfinite(value):
            return
        points = self._curves.setdefault(name, [])
        # What came after the checkpoint is being done again.
        while points and points[-1][0] >= step:
            points.pop()
        points.append((int(step), float(f"{value:.5g}")))
        # A sparse curve would miss each point that a crash took.
        if len(points) <= MAX_POINTS or time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self._saved_at = time.monotonic()
            draft = self._folder / f"{FILE}.new"
            draft.write_text(json.dumps({"curves": self.curves, "seconds": self.seconds}))
            draft.replace(self._folder / FILE)
