"""Slides that are a function of position, and a tiny local encoder. Nothing here needs Django."""

import json
import shutil
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import shapely
import timm
from safetensors.torch import save_file

from annotations.overlaps import Mark
from inference.kinds.segmentation.fitting import RECIPES, Fit
from inference.kinds.segmentation.regions import MarkedSlide
from inference.kinds.segmentation.stages import Stage
from inference.masks import MaskFile
from inference.sources import Source

BANDS = ["glass", "purple", "pink"]
BAND_COLOURS = np.array([(245, 245, 245), (110, 60, 150), (235, 150, 190)], np.uint8)


class FakeReader:
    def __init__(self, colour_at):
        self.colour_at = colour_at
        self.pixels_read = 0

    def read(self, x, y, width, height, downsample):
        self.pixels_read += width * height
        xs, ys = x + (np.arange(width) + 0.5) * downsample[0], y + (np.arange(height) + 0.5) * downsample[1]
        return self.colour_at(*np.meshgrid(xs, ys))


def fake_source(colour_at, width, height, mpp=(0.5, 0.5), tissue=None):
    reader = FakeReader(colour_at)
    return Source(lambda: nullcontext(reader), width, height, mpp, tissue or shapely.box(0, 0, width, height))


def band_at(y):
    return np.digitize(y, [400, 800])


def banded_slide(width=1200):
    """Glass above purple above pink, with two dabs in each."""
    tissue = shapely.box(0, 400, width, 1200)
    source = fake_source(lambda x, y: BAND_COLOURS[band_at(y)], width, 1200, tissue=tissue)
    dabs = [
        Mark(label, shapely.Point(x, 400 * band + y).buffer(60))
        for band, label in enumerate(BANDS)
        for x, y in [(300, 80), (900, 320)]
    ]
    return MarkedSlide(source, dabs)


def certain(class_of, classes):
    """A painter's `paint` that is sure of what `class_of(image)` says, counted from 1."""
    return lambda image: np.float32(class_of(image) == np.arange(1, classes + 1)[:, None, None])


def read_mask(path):
    mask = MaskFile(path)
    grid = mask.grid
    return mask.sample(
        (np.arange(grid.width) + 0.5) * grid.scale_x, (np.arange(grid.height) + 0.5) * grid.scale_y
    )


def tiny_encoder(folder, architecture="test_resnet"):
    """An untrained encoder in timm's folder layout: quick, and it needs no download."""
    folder.mkdir(parents=True, exist_ok=True)
    model = timm.create_model(architecture)
    config = {"architecture": architecture, "pretrained_cfg": model.pretrained_cfg}
    (folder / "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), folder / "model.safetensors")
    return str(folder)


def ignore(fraction):
    pass


def small_batches():
    """Within this context a step of segmentation costs a fifth as much."""
    small = {role: replace(each, side=min(each.side, 128), batch=6) for role, each in RECIPES.items()}
    return patch.dict(RECIPES, small)


def fit(
    slides, labels, folder, *, encoder, steps, seed=0, progress=ignore, stages=None, plot=None, note=None
):
    """Train a segmentation model in `folder`. Without `stages`, all the labels are layers."""
    checkpoints = folder / "checkpoints"
    checkpoints.mkdir(exist_ok=True)
    plot, note = plot or (lambda *point: None), note or ignore
    Fit(slides, labels, folder, checkpoints, encoder, steps, seed, plot, note).run(
        stages or [Stage("Layers", labels)], progress
    )
    shutil.rmtree(checkpoints)
