"""The usual pixel classifier: a random forest on scikit-image's multiscale features, at 1 micron a pixel."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

from slides.reading import SlideReader, open_slide

# The sections have half a micron to the pixel.
DOWNSAMPLE = 2
LARGEST_SIGMA = 16
HALO = 3 * LARGEST_SIGMA
TILE = 1536
# It answers for every fourth pixel, as the U-Net does.
STRIDE = 4


def predict_with_forest(trained: Path, dabs: Path, scored: Path, out: Path) -> None:
    """Write a mask of the slide `scored`, with its legend beside it."""
    examples, names = [], []
    with open_slide(trained) as reader:
        for dab in json.loads(dabs.read_text())["features"]:
            outline = shapely.transform(shapely.geometry.shape(dab["geometry"]), lambda xy: xy / DOWNSAMPLE)
            left, top, right, bottom = map(round, outline.bounds)
            inside = shapely.contains_xy(
                outline, *np.meshgrid(np.r_[left:right] + 0.5, np.r_[top:bottom] + 0.5)
            )
            examples.append(_features(reader, left, top, right - left, bottom - top)[inside])
            names += [dab["properties"]["classification"]["name"]] * int(inside.sum())
    classes, answers = np.unique(names, return_inverse=True)
    forest = RandomForestClassifier(n_jobs=2, random_state=0).fit(np.concatenate(examples), answers)

    with open_slide(scored) as reader:
        width, height = reader.info.width // DOWNSAMPLE, reader.info.height // DOWNSAMPLE
        mask = Image.new("L", (width // STRIDE, height // STRIDE))
        for left, top in product(range(0, width, TILE), range(0, height, TILE)):
            features = _features(reader, left, top, min(TILE, width - left), min(TILE, height - top))
            features = features[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
            found = forest.predict(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
            mask.paste(Image.fromarray(found.astype(np.uint8)), (left // STRIDE, top // STRIDE))
    mask.save(out)
    out.with_suffix(".json").write_text(json.dumps({"classes": dict(enumerate(classes.tolist()))}))


def _features(reader: SlideReader, left: int, top: int, width: int, height: int) -> NDArray[np.float32]:
    x, y = (left - HALO) * DOWNSAMPLE, (top - HALO) * DOWNSAMPLE
    image = reader.read(x, y, width + 2 * HALO, height + 2 * HALO, (DOWNSAMPLE, DOWNSAMPLE))
    features = multiscale_basic_features(image, sigma_min=1, sigma_max=LARGEST_SIGMA, channel_axis=-1)
    return np.asarray(features[HALO:-HALO, HALO:-HALO])
