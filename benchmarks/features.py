"""Patch features with MobileNetV2, against OpenSlide, a DataLoader and eager PyTorch.

Both encode the very same patches at 7.5x from a synthetic 20x slide. Loading the encoder is timed for both,
and so is compiling it. Each way runs in a process of its own.
"""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openslide
import shapely
import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from benchmarks.cohort import FOLDER
from inference.encoders import fetch_encoder
from inference.features import FeatureStore
from inference.kinds.diagnosis.extracting import Extractor
from inference.kinds.diagnosis.patches import PATCH, Piece, lay_out
from inference.kinds.diagnosis.stored import take_in
from inference.sources import Scores, Source
from slides.reading import open_slide
from slides.synthetic import make_slide

SLIDE = FOLDER / "20x.tif"
ENCODER, SCALE, MPP = "mobilenetv2_100.ra_in1k", "7.5", 0.5
# Eager PyTorch is quickest about here, and takes twice as long a patch in batches of 32.
BATCH = 8
FEW, MANY = 10, 40
TARGET_RATIO = 3
LEAST_AGREEMENT = 0.98
MOST_GROWTH = 1.1


def pieces_of(slides: int) -> list[Piece]:
    """One file under many names, so that nothing is shared between them."""
    stored = SLIDE.with_suffix(".json")
    if not stored.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        truth = make_slide(SLIDE, seed=1, mpp=MPP)
        stored.write_text(json.dumps([truth.width, truth.height, [each.wkt for each in truth.slices]]))
    width, height, described = json.loads(stored.read_text())
    outlines = list(shapely.from_wkt(described))
    source = Source(partial(open_slide, SLIDE), width, height, (MPP, MPP), shapely.union_all(outlines))
    return [Piece(str(slide), n, source, each) for slide in range(slides) for n, each in enumerate(outlines)]


class Patches(Dataset[torch.Tensor]):
    def __init__(self, pieces: list[Piece]) -> None:
        layouts = [lay_out(piece, SCALE) for piece in pieces]
        self.boxes = [layout.box(index) for layout in layouts for index in range(len(layout.cells))]
        self.slide: Any = None
        normalise = transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
        self.transform = transforms.Compose([transforms.ToTensor(), normalise])

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: int) -> Any:
        slide = self.slide = self.slide or openslide.OpenSlide(SLIDE)
        left, top, right, _ = self.boxes[index]
        level = slide.get_best_level_for_downsample((right - left) / PATCH)
        side = math.ceil((right - left) / slide.level_downsamples[level])
        region = slide.read_region((round(left), round(top)), level, (side, side)).convert("RGB")
        return self.transform(region.resize((PATCH, PATCH), Image.Resampling.BILINEAR))


def usual(pieces: list[Piece], folder: Path) -> Scores:
    network = timm.create_model(f"local-dir:{fetch_encoder(ENCODER)}", pretrained=True, num_classes=0).eval()
    with torch.inference_mode():
        return torch.cat(
            [network(each) for each in DataLoader(Patches(pieces), BATCH, num_workers=2)]
        ).numpy()


def ours(pieces: list[Piece], folder: Path) -> Scores:
    take_in(folder, fetch_encoder(ENCODER), None)
    extractor = Extractor(folder, {}, FeatureStore(folder / "store", 2**30), torch.device("cpu"))
    extractor.prepare(pieces, [SCALE], lambda done: None)
    return np.vstack([extractor.features(each, SCALE) for each in pieces], dtype=np.float32)


def timed(way: str, slides: int, folder: Path) -> None:
    pieces = pieces_of(slides)
    started, before = time.monotonic(), sum(os.times()[:4])
    features = {"usual": usual, "ours": ours}[way](pieces, folder)
    seconds, cpu = time.monotonic() - started, sum(os.times()[:4]) - before
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    np.savez(folder / "result.npz", features=features, seconds=seconds, cpu=cpu, peak=peak)


def run(way: str, slides: int) -> dict[str, Any]:
    environment = {"OMP_NUM_THREADS": "2"} | os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    with tempfile.TemporaryDirectory() as folder:
        # Through a shell, since a child starts from its parent's peak memory.
        command = f'"$0" -m benchmarks.features {way} {slides} "$1"; exit $?'
        subprocess.run(["sh", "-c", command, sys.executable, folder], env=environment, check=True)
        return dict(np.load(Path(folder, "result.npz")))


def main() -> bool:
    pieces_of(1)
    print("| Way | Slides | Patches | Seconds | CPU seconds | Peak memory (MB) |\n| --- |" + " ---: |" * 5)
    results = []
    for way, slides in [("usual", FEW), ("ours", FEW), ("ours", MANY)]:
        results.append(found := run(way, slides))
        figures = f"{found['seconds']:.1f} | {found['cpu']:.1f} | {found['peak']:.0f}"
        print(f"| {way.capitalize()} | {slides} | {len(found['features'])} | {figures} |", flush=True)
    theirs, few, many = results
    pair = (torch.from_numpy(each["features"]) for each in (theirs, few))
    agreement = float(torch.cosine_similarity(*pair).median())
    ratio, growth = theirs["seconds"] / few["seconds"], many["peak"] / few["peak"]
    met = bool(ratio >= TARGET_RATIO and agreement >= LEAST_AGREEMENT and growth <= MOST_GROWTH)
    print(
        f"\n{ratio:.1f}x as fast (target {TARGET_RATIO}x), {theirs['cpu'] / few['cpu']:.1f}x by CPU time. "
        f"Median cosine between the two ways' features {agreement:.3f} (target {LEAST_AGREEMENT}). "
        f"Memory grew {growth:.2f}x (target {MOST_GROWTH}x or less): {'met' if met else 'missed'}."
    )
    return met


if __name__ == "__main__":
    timed(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
