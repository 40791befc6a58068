"""Dice of nests on held-out synthetic cases, through the commands alone. It says nothing of real tissue.

Four cases train, one of each class, with ten strokes of each label and one complete ROI each. Four others are
scored against their whole truth. `LENGTH=quick` trains for less long.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from annotations.agreement import polygons_of
from benchmarks.segmentation import ROOT, output_of
from slides.synthetic import CLASSES, CODES, Truth, make_slide

TARGET_DICE = 0.85
FIRST_SEED = 200
OUTLINED = ("EPN", "DMN-N", "DMN-M")
# The most specific classes that count as each.
SCORED = {
    "Epidermal nest": {"EPN": "Epidermal nest"},
    "Dermal nest": {"DMN": "Dermal nest", "DMN-N": "Dermal nevus nest", "DMN-M": "Dermal melanoma nest"},
    "Dermal nevus nest": {"DMN-N": "Dermal nevus nest"},
    "Dermal melanoma nest": {"DMN-M": "Dermal melanoma nest"},
}


def marks_of(truth: Truth, seed: int) -> str:
    in_roi = [(code, nest) for code in OUTLINED for nest in polygons_of(truth.regions[code] & truth.roi)]
    shapes: list[tuple[shapely.Polygon, object]] = [
        (outline, {"classification": {"name": code}}) for code, outline in truth.sparse_marks(seed) + in_roi
    ]
    shapes.append((truth.roi, {"metadata": {"skinapp_kind": "roi", "skinapp_details": '{"complete": true}'}}))
    features = [
        {"type": "Feature", "geometry": shapely.geometry.mapping(outline), "properties": properties}
        for outline, properties in shapes
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def measure(home: Path) -> tuple[dict[str, float], float]:
    """Dice over all held-out pixels, and the seconds of training."""

    def skinapp(*arguments: object) -> str:
        return output_of(ROOT / "manage.py", *arguments, "--json", home=home)

    def add_cases(first_seed: int, project: str) -> dict[str, tuple[str, Truth]]:
        truths = {
            f"case{seed}": make_slide(
                home / f"case{seed}.tif", seed=seed, diagnosis_class=each, slices=1, slice_width_um=1800
            )
            for seed, each in enumerate(CLASSES, first_seed)
        }
        added = skinapp("import_slides", *(home / f"{name}.tif" for name in truths), "--project", project)
        ids = {Path(slide["name"]).stem: slide["id"] for slide in json.loads(added)}
        return {name: (ids[name], truth) for name, truth in truths.items()}

    marked = add_cases(FIRST_SEED, "Marked")
    rows = (f'{name},"{truth.diagnosis}"' for name, (_, truth) in marked.items())
    (home / "cases.csv").write_text("\n".join(["Slide,Diagnosis", *rows]))
    skinapp("import_cases", home / "cases.csv", "--project", "Marked")
    for seed, (slide, truth) in enumerate(marked.values()):
        (home / "marks.geojson").write_text(marks_of(truth, seed))
        skinapp("import_annotations", home / "marks.geojson", "--slide", slide)
    started = time.monotonic()
    skinapp("train", "segmentation", "--project", "Marked", "--length", os.getenv("LENGTH", "standard"))
    seconds = time.monotonic() - started

    counts = np.zeros((len(SCORED), 2))
    for slide, truth in add_cases(FIRST_SEED + len(CLASSES), "Unseen").values():
        skinapp(
            "predict", "segmentation", "--project", "Marked", "--slide", slide, "--out", home / "mask.png"
        )
        legend, actual = json.loads((home / "mask.json").read_text())["classes"], truth.mask(2)
        with Image.open(home / "mask.png") as image:
            predicted = np.asarray(image.resize(actual.shape[::-1], Image.Resampling.NEAREST))
        for count, members in zip(counts, SCORED.values(), strict=True):
            there = np.isin(actual, [CODES.index(code) for code in members])
            found = np.isin(
                predicted, [int(value) for value, name in legend.items() if name in members.values()]
            )
            count += [2 * (there & found).sum(), there.sum() + found.sum()]
    return dict(zip(SCORED, (counts[:, 0] / counts[:, 1]).tolist(), strict=True)), seconds


def main() -> bool:
    with tempfile.TemporaryDirectory() as home:
        dice, seconds = measure(Path(home))
    print("| Synthetic cases | Dice |\n| --- | --- |")
    for name, value in dice.items():
        print(f"| {name} | {value:.3f} |")
    met = min(dice["Epidermal nest"], dice["Dermal nest"]) >= TARGET_DICE
    print(
        f"\nTraining took {seconds:.0f} s on two threads. Target for epidermal and for dermal nests, "
        f"{TARGET_DICE} or more: {'met' if met else 'missed'}."
    )
    return met


if __name__ == "__main__":
    sys.exit(not main())
