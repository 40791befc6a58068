from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.overlaps import Mark, settle_overlaps
from inference.kinds.segmentation.crops import CROP, MAX_OPEN_SLIDES, Crops, Syllabus
from inference.kinds.segmentation.places import marks_of
from inference.kinds.segmentation.regions import MarkedSlide, label_values
from tests.inference.fakes import BAND_COLOURS, BANDS, band_at, banded_slide, fake_source

ANCESTORS = {"EPN": {"EP"}, "DMN": {"DE"}, "DMN-M": {"DMN", "DE"}}
VALUES = label_values(["EP", "DE", "EPN", "DMN", "DMN-M"])


def batch(slides, labels, size, seed=0):
    values = label_values(labels)
    turns = [marks_of(slides, [label]) for label in labels]
    syllabus = Syllabus(turns, lambda slide, x, y: slide.values_at(x, y, values)[..., None])
    with closing(Crops(syllabus, CROP, spliced=0.5)) as crops:
        images, targets = crops.batch(range(size), np.random.default_rng(seed))
    return images, targets[..., 0]


def areas(*marks):
    return {region.label: region.geometry.area for region in settle_overlaps(marks, ANCESTORS)}


def test_a_nest_wins_over_its_layer_whatever_the_drawing_order():
    nest, layer = Mark("DMN-M", shapely.box(2, 2, 4, 4)), Mark("DE", shapely.box(0, 0, 10, 10))
    assert areas(nest, layer) == areas(layer, nest) == {"DMN-M": 4, "DE": 96}


def test_otherwise_the_later_mark_wins():
    nest, layer = Mark("EPN", shapely.box(2, 2, 4, 4)), Mark("DE", shapely.box(0, 0, 10, 10))
    assert areas(nest, layer) == {"DE": 100}


corner, side = st.integers(0, 12), st.integers(1, 8)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(list(VALUES)), corner, corner, side, side), min_size=1, max_size=8))
def test_settled_regions_equal_painting_pixel_by_pixel(boxes):
    expected = np.zeros((20, 20), np.uint8)
    for label, x, y, width, height in boxes:
        under = expected[y : y + height, x : x + width]
        under[~np.isin(under, [VALUES[nest] for nest in ANCESTORS if label in ANCESTORS[nest]])] = VALUES[
            label
        ]
    marks = [Mark(label, shapely.box(x, y, x + w, y + h)) for label, x, y, w, h in boxes]
    slide = MarkedSlide(None, settle_overlaps(marks, ANCESTORS))
    centres = np.arange(20) + 0.5
    assert np.array_equal(slide.values_at(*np.meshgrid(centres, centres), VALUES), expected)


def test_targets_lie_on_their_own_tissue_after_any_turn_even_with_unequal_pixels():
    source = fake_source(lambda x, y: BAND_COLOURS[band_at(y)], 1200, 1200, mpp=(0.5, 0.25))
    bands = [Mark(name, shapely.box(0, 400 * i + 12, 1200, 400 * i + 388)) for i, name in enumerate(BANDS)]
    images, targets = batch([MarkedSlide(source, bands)], BANDS, 12, seed=1)
    marked = targets > 0
    assert 0.2 < marked.mean() < 1
    assert np.array_equal(images[:, 2::4, 2::4][marked], BAND_COLOURS[targets[marked] - 1])


def test_a_hairline_and_a_huge_mark_are_each_in_half_of_the_crops_or_more():
    hairline = Mark("purple", shapely.LineString([(0, 0), (900, 900)]).buffer(0.5))
    huge = Mark("pink", shapely.box(5000, 0, 50_000, 50_000))
    _, targets = batch([MarkedSlide(banded_slide().source, [hairline, huge])], ["purple", "pink"], 10)
    crops_with = [np.any(targets == value, axis=(1, 2)).sum() for value in (1, 2)]
    assert min(crops_with) >= 5


def test_only_a_few_slides_are_open_however_many_are_marked():
    slide, open_now, counts = banded_slide(), [], []

    @contextmanager
    def counted():
        open_now.append(1)
        counts.append(len(open_now))
        with slide.source.open() as reader:
            yield reader
        open_now.pop()

    slides = [MarkedSlide(replace(slide.source, open=counted), slide.regions) for _ in range(200)]
    batch(slides, BANDS, 30)
    assert max(counts) == MAX_OPEN_SLIDES
    assert not open_now


def test_a_lightly_weighted_slide_gives_way_to_another():
    def plain(grey, weight):
        source = fake_source(lambda x, y: np.full((*x.shape, 3), grey, np.uint8), 1200, 1200)
        return MarkedSlide(source, banded_slide().regions, weight)

    images, _ = batch([plain(0, 0.05), plain(255, 1)], BANDS, 30)
    assert np.mean(images == 255) > 0.8
