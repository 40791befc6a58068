"""The head and its sums, on features that are plain colours."""

import os

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.overlaps import Mark, settle_overlaps
from inference.features import FeatureStore
from inference.kinds.segmentation.regions import MarkedSlide
from inference.live.field import Field
from inference.live.layout import SQUARE
from inference.live.learning import MAX_SQUARES_OF_A_MARK, Learner, Sheet
from inference.live.slide_features import SlideFeatures
from tests.inference.fakes import BAND_COLOURS, BANDS, banded_slide, fake_source

NESTED = {"pink": {"purple"}}


class Colours:
    name = "colours"
    squares = 0

    def square(self, plain, other, rng):
        self.squares += 1
        return (np.stack([plain, other])[:, 44:120:8, 44:120:8].reshape(2, 100, 3) / 255).astype(np.float16)

    def window(self, image):
        return (image[2::4, 2::4] / 255).astype(np.float16)

    def scores(self, window, head):
        return (window @ head.weights + head.bias).transpose(2, 0, 1)


def taught(marks, source=None, weight=1):
    extractor, learner = Colours(), Learner(NESTED)
    sheet = Sheet(SlideFeatures(source or banded_slide().source, extractor), weight)
    teach(learner, sheet, dict(enumerate(marks)))
    return learner, sheet, extractor


def teach(learner, sheet, added, removed=()):
    learner.edit(sheet, added, removed)
    list(learner.steps())


def dab(label, x, y, radius=30):
    return Mark(label, shapely.Point(x, y).buffer(radius))


places = st.floats(300, 500)
dabs = st.lists(
    st.builds(dab, st.sampled_from(BANDS), places, places, st.floats(5, 90)), min_size=1, max_size=4
)


@settings(max_examples=10)
@given(dabs)
def test_undone_marks_leave_no_trace_in_the_head(extra):
    learner, sheet, _ = taught(banded_slide().regions)
    before = learner.head(BANDS, "glass")
    teach(learner, sheet, {**dict(enumerate(extra, 100)), 200: dab("pink", 300, 480)})
    assert not np.array_equal(learner.head(BANDS, "glass").weights, before.weights)
    for key in [200, *range(100, 100 + len(extra))]:
        teach(learner, sheet, {}, [key])
    after = learner.head(BANDS, "glass")
    assert np.array_equal(after.weights, before.weights)
    assert np.array_equal(after.bias, before.bias)


@settings(max_examples=20)
@given(dabs)
def test_overlapping_marks_teach_what_they_do_in_a_training(marks):
    sheet = Sheet(SlideFeatures(banded_slide().source, Colours()))
    Learner(NESTED).edit(sheet, dict(enumerate(marks)))
    settled = MarkedSlide(sheet.features.source, settle_overlaps(marks, NESTED))
    values = settled.values_at(*sheet.features.centres((2, 2), SQUARE), {"glass": 1, "purple": 2, "pink": 3})
    cover = sheet.cover((2, 2), NESTED)
    for value, label in enumerate(BANDS, 1):
        # A point on an edge may fall either way.
        assert abs(sum(cover.get(label, b"")) - (values == value).sum()) <= 2


def test_a_label_is_forgotten_with_its_last_mark():
    learner, sheet, _ = taught([dab("purple", 300, 600), dab("pink", 300, 900)])
    teach(learner, sheet, {}, [1])
    assert learner.labels == {"purple"}


def test_a_stroke_costs_only_its_own_squares_and_a_huge_mark_is_sampled():
    learner, sheet, extractor = taught(
        [Mark("pink", shapely.box(0, 800, 12_000, 1200))], banded_slide(12_000).source
    )
    assert extractor.squares == MAX_SQUARES_OF_A_MARK
    teach(learner, sheet, {1: dab("purple", 240, 560)})
    assert extractor.squares == MAX_SQUARES_OF_A_MARK + 1


def test_a_real_dab_outweighs_synthetic_ones():
    wrong = [dab("pink", x, 560) for x in (240, 400, 560)] + [dab("purple", x, 1040) for x in (240, 400, 560)]
    learner, sheet, _ = taught(wrong, weight=0.05)
    teach(learner, Sheet(sheet.features), {0: dab("purple", 240, 560), 1: dab("pink", 240, 1040)})
    head = learner.head(["purple", "pink"], None)
    assert (BAND_COLOURS[1:] / 255 @ head.weights + head.bias).argmax(axis=1).tolist() == [0, 1]


def test_a_class_without_examples_is_never_predicted():
    learner, sheet, _ = taught(banded_slide().regions)
    field = Field(sheet.features, shapely.box(0, 0, 1200, 1200))
    classes = field.classes((0, 0), learner.head(["unmarked", *BANDS], "glass"))
    assert classes[[20, 70, 120], 64].tolist() == [2, 3, 4]
    assert 1 not in classes


def test_the_most_doubtful_spot_lies_between_two_classes_and_is_not_offered_twice():
    def colour_at(x, y):
        mixed = (np.hypot(x - 700, y - 300) < 80)[..., None]
        return np.where(mixed, BAND_COLOURS[1:].mean(axis=0), BAND_COLOURS[1 + (y > 600)]).astype(np.uint8)

    source = fake_source(colour_at, 1000, 1000)
    learner, sheet, _ = taught([dab("purple", 240, 240), dab("pink", 240, 880)], source)
    field, head = Field(sheet.features, source.tissue), learner.head(["purple", "pink"], None)
    spot = field.most_doubtful((0, 0), head, [], [])
    point = shapely.Point(spot.x, spot.y)
    assert point.distance(shapely.Point(700, 300)) < 40
    for marks, visited in [([point.buffer(80)], []), ([], [point])]:
        other = field.most_doubtful((0, 0), head, marks, visited)
        assert shapely.Point(other.x, other.y).distance(point) > 140


def test_the_store_keeps_to_its_size_and_drops_what_was_used_longest_ago(tmp_path):
    store, computed = FeatureStore(tmp_path, 11_000), []

    def get(key):
        found = store.get("slide", str(key), lambda: computed.append(key) or np.full(1000, key, np.float16))
        assert found[0] == key
        # File times are too coarse to tell these calls apart.
        for path in tmp_path.glob("*/*"):
            os.utime(path, (0, path.stat().st_mtime - 10))

    for key in range(1, 20):
        get(0)
        get(key)
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 11_000
    assert computed == list(range(20))
    assert not store.has("slide", "1")
    for path in tmp_path.glob("*/*"):
        path.write_bytes(path.read_bytes()[:500])
    get(0)
    assert computed[-1] == 0
