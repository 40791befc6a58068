"""Patch AUC with and without BYOL, on real breast patches: trained on one patient and tested on the other.

The settings were fixed before the first run. BYOL sees the training patient's patches alone, without labels.
The patches are 50 px at low power, so they are enlarged, and the product's own training code does the rest.
`SEEDS=3` repeats it all. There is no target: two patients cannot settle which is better.
"""

import os
import tempfile
import time
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from annotations.statistics.roc import Ranking
from benchmarks.segmentation import SHARED
from inference.encoders import fetch_encoder
from inference.kinds.encoder.byol import RECIPES, pretrain
from inference.kinds.tumour.classifier import fit_classifier
from inference.runtime import fast_runner

DATA = SHARED / "data" / "tumour-patches"
PATIENTS = ("14082", "14306")
SIDE = 64
RECIPE = replace(RECIPES["cpu"], side=48)
PRETRAINING_STEPS, STEPS = 150, 80
# All the training patient's labels, and then this many of each class.
LABELS = (None, 10)


def ignore(*_: object) -> None:
    pass


def read(paths: list[Path], side: int) -> np.ndarray:
    return np.stack([np.asarray(Image.open(path).convert("RGB").resize((side, side))) for path in paths])


def files_of(patient: str) -> list[list[Path]]:
    return [sorted((DATA / patient / label).glob("*.png")) for label in "01"]


def pretrained(start: Path, patient: str, seed: int, folder: Path) -> Path:
    paths = [path for each in files_of(patient) for path in each]
    pretrain(
        start,
        folder,
        lambda rng, count, side: read(list(rng.choice(paths, count, replace=False)), side),
        RECIPE,
        steps=PRETRAINING_STEPS,
        seed=seed,
        checkpoints=folder,
        progress=ignore,
        plot=ignore,
    )
    return folder


def auc(encoder: Path, training: str, test: str, labels: int | None, seed: int) -> float:
    picking = np.random.default_rng(seed)
    known = [picking.permutation(read(paths, SIDE))[:labels] for paths in files_of(training)]

    def draw(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        classes = np.arange(count) % 2
        return np.stack([rng.choice(known[each]) for each in classes]), classes

    with tempfile.TemporaryDirectory() as scratch:
        options = {"checkpoint": Path(scratch, "fit"), "progress": ignore, "plot": ignore}
        run = fast_runner(fit_classifier(encoder, draw, steps=STEPS, seed=seed, **options))
    benign, tumour = (run(read(paths, SIDE))[0].ravel() for paths in files_of(test))
    return Ranking([False] * len(benign) + [True] * len(tumour), [*benign, *tumour]).auc()


def main() -> bool:
    if not DATA.is_dir():
        print(f"Skipped: {DATA} is missing.")
        return True
    start, began, rows = fetch_encoder(RECIPE.encoder), time.process_time(), {each: [] for each in LABELS}
    print(
        "| Trained on | Tested on | Seed | Labels a class | Without BYOL | With BYOL |",
        "|" + " --- |" * 6,
        sep="\n",
    )
    for seed, (training, test) in product(range(int(os.environ.get("SEEDS", 1))), permutations(PATIENTS)):
        with tempfile.TemporaryDirectory() as scratch:
            encoders = start, pretrained(start, training, seed, Path(scratch))
            for labels in LABELS:
                without, with_byol = (auc(each, training, test, labels, seed) for each in encoders)
                rows[labels].append((without, with_byol))
                cells = f"{training} | {test} | {seed} | {labels or 'all'} | {without:.3f} | {with_byol:.3f}"
                print(f"| {cells} |", flush=True)
    for labels, pairs in rows.items():
        without, with_byol = map(fmean, zip(*pairs, strict=True))
        print(f"| Mean | | | {labels or 'all'} | {without:.3f} | {with_byol:.3f} |")
    print(f"\n{time.process_time() - began:.0f} CPU-seconds.")
    return True
