"""Whole-slide prediction beside the usual pipeline, with one network, on two threads.

The network learns from dabs on one real section. The slide is another section, mirrored many times over
with its truth mask. The usual pipeline gets the cheapest setting, patches with no overlap, and writes no
file. skinapp's time includes its context around each window, all heatmaps, and on the first slide compiling.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import openslide
import psutil
import shapely
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.utils.data import DataLoader, Dataset

from inference.kinds.segmentation.cascade import WEIGHTS, load_painter
from inference.kinds.segmentation.crops import MPP, STRIDE
from inference.kinds.segmentation.network import build
from inference.masks import MASK_FILE, MaskFile
from inference.painting import calibration_images, paint_slide, worth_sweeping
from inference.sources import Pixels, Source
from slides.reading import open_slide
from slides.tissue import find_slices

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data" / "skin-layers"
# In pixels of half a micron. The first holds as much tissue as a biopsy with a few slices.
SECTION, WHOLE = (18_944, 30_720), (40_000, 30_002)
CLASSES, GLASS, NOT_SCORED = 4, 1, 255
STEPS, PATCH, BATCH, THREADS = 100, 256, 8, 2
TARGET_RATIO, TARGET_DICE, TARGET_GB = 2, 0.005, 3
CPU = torch.device("cpu")


class Patches(Dataset[tuple[torch.Tensor, int, int]]):
    """The patches that reach tissue, with their column and row."""

    def __init__(self, path: Path, source: Source) -> None:
        self.slide, self.side = openslide.OpenSlide(path), PATCH * source.downsample(MPP)[0]
        region, side = worth_sweeping(source, GLASS), self.side
        shapely.prepare(region)
        self.places = [
            (x, y)
            for y, x in product(range(int(source.height / side) + 1), range(int(source.width / side) + 1))
            if region.intersects(shapely.box(x * side, y * side, (x + 1) * side, (y + 1) * side))
        ]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int, int]:
        (x, y), side = self.places[index], self.side
        image = self.slide.read_region((round(x * side), round(y * side)), 0, (round(side), round(side)))
        pixels = np.array(image.convert("RGB").resize((PATCH, PATCH), Image.Resampling.BILINEAR))
        return torch.from_numpy(pixels).permute(2, 0, 1) / 255, x, y


def usual_pipeline(model: Path, path: Path, source: Source) -> Pixels:
    network = build("layers", model, CLASSES, pretrained=False).eval()
    network.load_state_dict(load_file(model / WEIGHTS))
    patches, cell = Patches(path, source), PATCH // STRIDE
    mask = np.full([(int(each / patches.side) + 1) * cell for each in (source.height, source.width)], GLASS)
    with torch.inference_mode():
        for images, columns, rows in DataLoader(patches, BATCH, num_workers=1):
            for classes, x, y in zip(network(images).argmax(dim=1), columns * cell, rows * cell, strict=True):
                mask[y : y + cell, x : x + cell] = classes.numpy() + 1
    return mask.astype(np.uint8)


def ours(model: Path, source: Source) -> Pixels:
    with tempfile.TemporaryDirectory() as folder:
        painter = load_painter(model, calibration_images([source], MPP), CPU)
        paint_slide(painter, source, GLASS, Path(folder), lambda done: None)
        mask = MaskFile(Path(folder, MASK_FILE))
        grid = mask.grid
        return mask.sample(*((np.arange(size) + 0.5) * grid.scale_x for size in (grid.width, grid.height)))


def mean_dice(mask: Pixels, source: Source) -> float:
    section = np.array(Image.open(DATA / "caseB_s1.truth.png"))
    step = source.downsample(MPP * STRIDE)[0]
    rows, columns = (np.arange(step / 2, size, step).astype(int) for size in (source.height, source.width))
    mirrored = np.pad(np.arange(len(section)), (0, source.height), "symmetric")
    truth = section[np.ix_(mirrored[rows], columns)]
    found, truth = mask[: len(rows), : len(columns)][truth != NOT_SCORED] - 1, truth[truth != NOT_SCORED]
    return fmean(
        2 * np.sum((found == each) & (truth == each)) / (np.sum(found == each) + np.sum(truth == each))
        for each in range(CLASSES)
    )


def compare(model: Path) -> tuple[float, float]:
    """How many times faster a model's first slide is, and the Dice that skinapp loses."""
    path = made_slide(SECTION)
    with open_slide(path) as reader:
        mpp = reader.info.mpp
        assert mpp
        source = Source(partial(open_slide, path), *SECTION, mpp, shapely.union_all(find_slices(reader, mpp)))
    contestants: dict[str, Callable[[], Pixels]] = {
        "OpenSlide, DataLoader and eager PyTorch": partial(usual_pipeline, model, path, source),
        "skinapp, a model's first slide": partial(ours, model, source),
        "skinapp, later slides": partial(ours, model, source),
    }
    print(f"{source.tissue.area * mpp[0] * mpp[1] / 1e6:.0f} mm² of tissue.\n")
    print("| Pipeline | Seconds | CPU seconds | Mean Dice |\n| --- | --- | --- | --- |")
    results = []
    for name, predict in contestants.items():
        before = os.times()
        mask = predict()
        *cpu, seconds = np.subtract(os.times(), before)
        results.append((seconds, mean_dice(mask, source)))
        print(f"| {name} | {seconds:.1f} | {sum(cpu):.1f} | {results[-1][1]:.4f} |", flush=True)
    print(f"\nint8 {'passed its check' if any(model.glob('*.onnx')) else 'was not used'}.")
    (usual_seconds, usual_dice), *others = results
    return usual_seconds / others[0][0], max(usual_dice - dice for _, dice in others)


def made_slide(size: tuple[int, int]) -> Path:
    folder = ROOT / ".bench" / "skin-{}x{}".format(*size)
    if not (folder / "complete").exists():
        tool = [sys.executable, SHARED / "tools/make_large_slide.py", DATA / "caseB_s1.tif", folder]
        subprocess.run([*map(str, tool), f"--width={size[0]}", f"--height={size[1]}"], check=True, stdout=2)
        (folder / "large.tif").unlink()
        (folder / "complete").touch()
    return folder / "large.svs"


def skinapp(home: Path, *arguments: object) -> tuple[str, float]:
    """A command's JSON, and the most memory that it took in GB."""
    settings = ("DATABASE_URL", "REDIS_URL", "SKINAPP_ENCODER")
    environment = {name: value for name, value in os.environ.items() if name not in settings}
    environment |= {"SKINAPP_HOME": str(home), "OMP_NUM_THREADS": str(THREADS), "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments), "--json"]
    most = 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, env=environment, stdout=output)
        while process.poll() is None:
            most = max(most, process.memory_info().rss)
            time.sleep(0.05)
        if process.wait():
            raise RuntimeError(f"{arguments[0]} failed.")
        output.seek(0)
        return output.read(), most / 1e9


def add_slide(home: Path, path: Path, *options: object) -> str:
    return str(json.loads(skinapp(home, "import_slides", path, "--project", "Skin", *options)[0])[0]["id"])


def main() -> bool:
    if not DATA.is_dir():
        print(f"Not measured: prediction needs the sections in {DATA}.")
        return False
    torch.set_num_threads(THREADS)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        marked = add_slide(home, DATA / "caseA_s1.tif", "--mpp", 0.5)
        skinapp(home, "import_annotations", DATA / "caseA_s1.dabs1.geojson", "--slide", marked)
        trained, _ = skinapp(home, "train", "segmentation", "--project", "Skin", "--steps", STEPS)
        ratio, loss = compare(home / "models" / json.loads(trained)["id"])
        whole = add_slide(home, made_slide(WHOLE))
        options = ("--project", "Skin", "--slide", whole, "--out", home / "mask.png")
        _, memory = skinapp(home, "predict", "segmentation", *options)
        stored = sum(each.stat().st_size for each in home.glob("predictions/*/*"))
    print(f"The mask and heatmaps of a {WHOLE[0]} x {WHOLE[1]} slide take {stored / 1e6:.1f} MB.")
    targets = [
        (f"{TARGET_RATIO}x as fast, compiling included", f"{ratio:.2f}x", ratio >= TARGET_RATIO),
        (f"At most {TARGET_DICE} less Dice", f"{-loss:+.4f}", loss <= TARGET_DICE),
        (f"`predict` takes under {TARGET_GB} GB on that slide", f"{memory:.2f} GB", memory < TARGET_GB),
    ]
    print("\n| Target | Measured | Met |\n| --- | --- | --- |")
    for target, measured, met in targets:
        print(f"| {target} | {measured} | {'yes' if met else 'NO'} |")
    return all(met for _, _, met in targets)


if __name__ == "__main__":
    sys.exit(not main())
