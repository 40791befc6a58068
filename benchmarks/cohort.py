"""240 synthetic cases in the class proportions of M-Path, and one to add later. They are drawn once."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shapely.geometry import mapping

from slides.synthetic import make_slide

FOLDER = (Path(__file__).resolve().parents[1] / ".bench" / "diagnosis").resolve()
COUNTS = {"MMD": 61, "MIS": 60, "T1a": 72, "T1b": 47}
# Half are for the test. A quarter of the rest validate.
SPLITS = ("train", "test", "train", "test", "validation", "test", "train", "test")
# The training cases among the first so many of each class have strokes, from which segmentation learns.
MARKED = 12
MPP = 10 / 7.5


@dataclass(frozen=True)
class Member:
    seed: int
    diagnosis_class: str
    split: str
    marked: bool

    @property
    def path(self) -> Path:
        return FOLDER / "slides" / f"{self.seed}.tif"

    def truth(self) -> dict[str, Any]:
        """Draws the slide if it is not there yet."""
        stored = self.path.with_suffix(".json")
        if not stored.exists():
            stored.parent.mkdir(parents=True, exist_ok=True)
            truth = make_slide(self.path, seed=self.seed, diagnosis_class=self.diagnosis_class, mpp=MPP)
            marks = truth.sparse_marks(self.seed) if self.marked else []
            described = {
                "diagnosis": truth.diagnosis,
                "roi": mapping(truth.roi),
                "marks": [(code, mapping(stroke)) for code, stroke in marks],
            }
            stored.write_text(json.dumps(described))
        return dict(json.loads(stored.read_text()))


def _member(name: str, index: int) -> Member:
    split = SPLITS[index % len(SPLITS)]
    marked = split == "train" and index < MARKED
    return Member(1000 * (1 + list(COUNTS).index(name)) + index, name, split, marked)


COHORT = [_member(name, index) for name, count in COUNTS.items() for index in range(count)]
NEWCOMER = Member(9000, "T1a", "train", marked=False)
