"""Dice from forty dabs on one real skin section, scored on another, through the commands alone.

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

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data" / "skin-layers"
CASES = ("caseA_s1", "caseB_s1")
TARGET_DICE = 0.85
TARGET_SECONDS = 600


def output_of(*command: object, home: Path) -> str:
    environment = os.environ | {"SKINAPP_HOME": str(home), "OMP_NUM_THREADS": "2", "CUDA_VISIBLE_DEVICES": ""}
    # The run must neither touch an installation's database nor take its settings.
    for name in ("DATABASE_URL", "REDIS_URL", "SKINAPP_ENCODER"):
        environment.pop(name, None)
    arguments = [sys.executable, *map(str, command)]
    return subprocess.run(arguments, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def one_run(trained: str, scored: str, dabs: int, home: Path) -> tuple[float, float, float]:
    """Mean Dice, and the seconds that `train` and `predict` took."""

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
    dice = output_of(SHARED / "tools" / "score_skin_layers.py", mask, DATA / f"{scored}.truth.png", home=home)
    return float(dice), trained_at - started, predicted_at - trained_at


def main() -> bool:
    if not DATA.is_dir():
        print(f"Not measured: segmentation needs the sections in {DATA}.")
        return False
    print("| Trained on | Dabs | Scored on | Mean Dice | Training (s) | Prediction (s) |")
    print("| --- | --- | --- | --- | --- | --- |")
    results = []
    for dabs, (trained, scored) in list(product((1, 2, 3), (CASES, CASES[::-1])))[
        : int(os.getenv("RUNS", "1"))
    ]:
        with tempfile.TemporaryDirectory() as home:
            dice, training, predicting = one_run(trained, scored, dabs, Path(home))
        print(
            f"| {trained} | {dabs} | {scored} | {dice:.3f} | {training:.0f} | {predicting:.0f} |", flush=True
        )
        results.append((dice, training))
    mean, slowest = fmean(dice for dice, _ in results), max(training for _, training in results)
    met = mean >= TARGET_DICE and slowest <= TARGET_SECONDS
    print(
        f"\nMean Dice {mean:.3f} (target {TARGET_DICE} or more), slowest training {slowest:.0f} s "
        f"(target {TARGET_SECONDS} s or less on two threads): {'met' if met else 'missed'}."
    )
    return met


if __name__ == "__main__":
    sys.exit(not main())
