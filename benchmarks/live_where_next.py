""" "Where next" against random places, at a dab each. The truth masks stand in for the expert."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import scipy
import shapely
from PIL import Image

from annotations.overlaps import Mark
from benchmarks.segmentation import CASES, DATA
from inference.encoders import fetch_encoder
from inference.features import FeatureStore
from inference.live.extracting import Extractor
from inference.live.field import Field
from inference.live.layout import TILE
from inference.live.learning import Learner, Sheet
from inference.live.slide_features import SlideFeatures
from inference.painting import worth_sweeping
from inference.ridge import Head
from inference.sources import Source
from slides.reading import open_slide
from slides.tissue import find_slices

LAYERS = ["background", "stratum corneum", "epidermis", "dermis"]
NOT_SCORED = 255
MPP = (0.5, 0.5)
# In slide pixels: a pixel of the overlay, the protocol's dab, and the ring that the viewer draws.
STEP, DAB, RING = 8, 24, 80
FIRST_DABS_OF_A_CLASS = 2
VISITS = (0, 8, 16, 24)


class Section:
    def __init__(self, case: str, extractor: Extractor, store: FeatureStore) -> None:
        self.case, path = case, DATA / f"{case}.tif"
        full = Image.open(DATA / f"{case}.truth.png")
        self.truth = np.asarray(full)[STEP // 2 :: STEP, STEP // 2 :: STEP]
        with open_slide(path) as reader:
            tissue = shapely.union_all(find_slices(reader, MPP))
        source = Source(partial(open_slide, path), *full.size, MPP, tissue)
        self.area = worth_sweeping(source, 1)
        self.field = Field(SlideFeatures(source, extractor, store, case), self.area)
        room = sum(scipy.ndimage.distance_transform_edt(self.truth == value) for value in range(len(LAYERS)))
        self._fits = np.argwhere(room > DAB / STEP)

    def first_dabs(self, number: int) -> list[Mark]:
        features = json.loads((DATA / f"{self.case}.dabs{number}.geojson").read_text())["features"]
        dabs = [
            Mark(
                each["properties"]["classification"]["name"].lower(), shapely.geometry.shape(each["geometry"])
            )
            for each in features
        ]
        by_layer = ([dab for dab in dabs if dab.label == layer] for layer in LAYERS)
        return [dab for each in by_layer for dab in each[:FIRST_DABS_OF_A_CLASS]]

    def dab_near(self, place: shapely.Point) -> Mark | None:
        """The nearest dab in the ring that lies within one layer. Where none does, the visit is wasted."""
        centres = (self._fits[:, ::-1] + 0.5) * STEP
        nearest = np.hypot(*(centres - (place.x, place.y)).T).argmin()
        centre = shapely.Point(centres[nearest])
        label = LAYERS[self.truth[*self._fits[nearest]]]
        return Mark(label, centre.buffer(DAB)) if centre.distance(place) <= RING else None

    def random_place(self, rng: np.random.Generator) -> shapely.Point:
        """Anywhere that could be suggested and has a truth, so no visit falls in the gaps of the scan."""
        while True:
            row, column = rng.integers(self.truth.shape)
            place = shapely.Point((column + 0.5) * STEP, (row + 0.5) * STEP)
            if self.truth[row, column] != NOT_SCORED and self.area.contains(place):
                return place

    def dice(self, head: Head) -> float:
        side = round(TILE / MPP[0] / STEP)
        mask = np.zeros(np.add(self.truth.shape, side), np.uint8)
        for column, row in self.field.tiles:
            mask[row * side :, column * side :][:side, :side] = (
                self.field.classes((column, row), head).clip(1) - 1
            )
        scored = self.truth != NOT_SCORED
        found, truth = mask[: len(scored), : scored.shape[1]][scored], self.truth[scored]
        agreed, one, other = (
            np.bincount(each, minlength=len(LAYERS)) for each in (truth[truth == found], found, truth)
        )
        return float(np.mean(2 * agreed / (one + other)))


def heads(section: Section, number: int, guided: bool) -> Iterator[Head]:
    """After each count of VISITS."""
    learner, field, rng = Learner({}), section.field, np.random.default_rng(number)
    sheet, visited = Sheet(field.features), list[shapely.Point]()
    learner.edit(sheet, dict(enumerate(section.first_dabs(number))))
    for visit in range(VISITS[-1] + 1):
        list(learner.steps())
        head = learner.head(LAYERS, LAYERS[0])
        if visit in VISITS:
            yield head
        if guided:
            marks = [mark.geometry for mark in sheet.marks.values()]
            spot = max(
                filter(None, (field.most_doubtful(tile, head, marks, visited) for tile in field.tiles))
            )
        visited.append(shapely.Point(spot.x, spot.y) if guided else section.random_place(rng))
        if dab := section.dab_near(visited[-1]):
            learner.edit(sheet, {len(sheet.marks): dab})


def main() -> bool:
    if not DATA.is_dir():
        print(f"Not measured: “Where next” needs the sections in {DATA}.")
        return False
    with tempfile.TemporaryDirectory() as folder:
        extractor, store = Extractor(fetch_encoder("resnet18.a1_in1k")), FeatureStore(Path(folder), 2**31)
        pair = [Section(case, extractor, store) for case in CASES]
        # By way of choosing, run, count of visits, and marked or other section.
        dice = np.array(
            [
                [
                    [(marked.dice(head), other.dice(head)) for head in heads(marked, number, guided)]
                    for number, (marked, other) in product((1, 2, 3), (pair, pair[::-1]))
                ]
                for guided in (True, False)
            ]
        )
    print("| Scored on | Places | Where next | Random | Runs won of 6 |\n| --- | --- | --- | --- | --- |")
    for (side, name), (step, visits) in product(
        enumerate(["Marked section", "Other section"]), enumerate(VISITS)
    ):
        ours, theirs = dice[:, :, step, side]
        print(f"| {name} | {visits} | {ours.mean():.3f} | {theirs.mean():.3f} | {(ours > theirs).sum()} |")
    ours, theirs = dice[:, :, 1:].mean(axis=(1, 2, 3))
    print(f"\nMean Dice {ours:.3f}, at random {theirs:.3f}: {'ahead' if ours > theirs else 'BEHIND'}.")
    return bool(ours > theirs)
