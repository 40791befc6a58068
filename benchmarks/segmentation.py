"""Dice from forty dabs on one real skin section, scored on another, through the commands alone.

A random forest learns from the same dabs.
One run by default. `RUNS=6` does both slides with each of their three sets of dabs.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import fmean

from benchmarks.forest import predict_with_forest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data" / "skin-layers"
CASES = ("caseA_s1", "caseB_s1")
TARGET_DICE = 0.9
TARGET_ERROR_RATIO = 0.5
TARGET_SECONDS = 600


def output_of(*command: object, home: Path) -> str:
    environment = os.environ | {"SKINAPP_HOME": str(home), "OMP_NUM_THREADS": "2", "CUDA_VISIBLE_DEVICES": ""}
    # The run must neither touch an installation's database nor take its settings.
    for name in ("DATABASE_URL", "REDIS_URL", "SKINAPP_ENCODER"):
        environment.pop(name, None)
    arguments = [sys.executable, *map(str, command)]
    return subprocess.run(arguments, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def one_run(trained: str, scored: str, dabs: int, home: Path) -> tuple[float, float, float, float]:
    """Our mean Dice, the forest's, and the seconds that `train` and `predict` took."""

    def skinapp(*arguments: object) -> str:
        return output_of(ROOT / "manage.py", *arguments, "--json", home=home)

    def add_slide(case: str, project: str) -> str:
        added = skinapp("import_slides", DATA / f"{case}.tif", "--project", project, "--mpp", 0.5)
        return str(json.loads(added)[0]["id"])

    marked, unseen, mask = add_slide(trained, "Marked"), add_slide(scored, "Unseen"), home / "mask.png"
    skinapp("import_annotations", DATA / f"{trained}.dabs{dabs}.geojson", "--slide", marked)
    started = time.monotonic()
    skinapp("train", "segmentation", "--project", "Marked")
    trained_at = time.monotonic()
    skinapp("predict", "segmentation", "--project", "Marked", "--slide", unseen, "--out", mask)
    predicted_at = time.monotonic()
    theirs = home / "forest.png"
    predict_with_forest(
        DATA / f"{trained}.tif", DATA / f"{trained}.dabs{dabs}.geojson", DATA / f"{scored}.tif", theirs
    )
    scorer, truth = SHARED / "tools" / "score_skin_layers.py", DATA / f"{scored}.truth.png"
    dice, forest = (float(output_of(scorer, each, truth, home=home)) for each in (mask, theirs))
    return dice, forest, trained_at - started, predicted_at - trained_at


def main() -> bool:
    if not DATA.is_dir():
        print(f"Not measured: segmentation needs the sections in {DATA}.")
        return False
    print("| Trained on | Dabs | Scored on | Mean Dice | Random forest | Training (s) | Prediction (s) |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    results, runs = [], list(product((1, 2, 3), (CASES, CASES[::-1])))
    for dabs, (trained, scored) in runs[: int(os.getenv("RUNS", "1"))]:
        with tempfile.TemporaryDirectory() as home:
            dice, forest, training, predicting = one_run(trained, scored, dabs, Path(home))
        print(
            f"| {trained} | {dabs} | {scored} | {dice:.3f} | {forest:.3f} "
            f"| {training:.0f} | {predicting:.0f} |",
            flush=True,
        )
        results.append((dice, forest, training))
    ours, theirs, seconds = zip(*results, strict=True)
    ratio = (1 - fmean(ours)) / (1 - fmean(theirs))
    met = fmean(ours) >= TARGET_DICE and ratio <= TARGET_ERROR_RATIO and max(seconds) <= TARGET_SECONDS
    print(
        f"\nMean Dice {fmean(ours):.3f} (target {TARGET_DICE} or more), {ratio:.2f} of the forest's error "
        f"(target {TARGET_ERROR_RATIO} or less), slowest training {max(seconds):.0f} s "
        f"(target {TARGET_SECONDS} s or less on two threads): {'met' if met else 'missed'}."
    )
    return met


if __name__ == "__main__":
    sys.exit(not main())
