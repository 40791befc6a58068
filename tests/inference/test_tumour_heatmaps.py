import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.measure import label, regionprops
from sklearn.ensemble import RandomForestClassifier
from torch import nn

from inference.evidence.slide_calls import read_slide_call
from inference.kinds.tumour import fitting, forest
from inference.kinds.tumour.calling import call_slide
from inference.kinds.tumour.features import NAMES, features_of, regions_of
from inference.kinds.tumour.mapping import map_slide, painter_of
from inference.kinds.tumour.patches import PATCH_MM, Patches, labelled_places
from tests.inference.fakes import BAND_COLOURS, fake_source, ignore, read_mask
from tests.inference.tumours import cohort, outlined_slide
from workspace.errors import UserError

quick = settings(max_examples=30, derandomize=True, deadline=None)


class Darkness(nn.Module):
    """Takes purple for tumour."""

    def forward(self, images):
        return 40 * (0.65 - images.mean(dim=(1, 2, 3)))


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(forest, "TREES", 20)


def test_a_heatmap_without_a_region_has_31_zeros():
    for empty in (0.49, np.nan):
        assert list(features_of(np.full((3, 3), empty)).values()) == [0] * 31


def test_one_region_is_measured_in_millimetres_and_has_no_spread():
    heat = np.array([[0.5, 0.7, 0.9, np.nan], [0.1, 0.1, 0.1, np.nan]])
    found = features_of(heat)
    shapes = {"area_mm2": 3 * 0.128**2, "perimeter_mm": 8 * 0.128, "eccentricity": math.sqrt(8 / 9)}
    shapes |= {"extent": 1, "solidity": 1}
    expected = dict.fromkeys(NAMES, 0) | {
        f"{name}_{summary}": value for name, value in shapes.items() for summary in ("max", "mean")
    }
    expected |= {"regions": 1, "tumour_share": 0.5, "mean_probability": 0.7}
    expected |= dict.fromkeys(["largest_area_mm2", "tumour_mm2"], shapes["area_mm2"])
    assert found == pytest.approx(expected | {"largest_long_axis_mm": 4 * math.sqrt(9 / 12) * 0.128})


def test_several_regions_are_summarised_by_their_moments():
    found = features_of(np.array([[1, 0, 1, 0, 1, 1, 1, 1.0]]))
    moments = [found[f"area_mm2_{name}"] for name in ("max", "mean", "variance", "skewness", "kurtosis")]
    assert moments == pytest.approx([4 * PATCH_MM**2, 2 * PATCH_MM**2, 2 * PATCH_MM**4, 0.5**0.5, -1.5])


@quick
@given(arrays(bool, (4, 5)))
def test_regions_agree_with_scikit_image_on_an_enlarged_heatmap(positive):
    assert np.isfinite(list(features_of(positive * 1.0).values())).all()
    ours = sorted(regions_of(positive * 1.0), key=lambda each: (each.bounds, each.area_mm2))
    enlarged = regionprops(label(np.kron(positive, np.ones((16, 16)))), spacing=PATCH_MM / 16)
    for mine, theirs in zip(ours, sorted(enlarged, key=lambda each: (each.bbox, each.area)), strict=True):
        assert (
            mine.area_mm2,
            mine.long_axis_mm,
            mine.eccentricity,
            mine.extent,
            mine.solidity,
        ) == pytest.approx(
            (theirs.area, theirs.axis_major_length, theirs.eccentricity, theirs.extent, theirs.solidity),
            rel=0.04,
            abs=1e-6,
        )


def test_the_stored_forest_votes_as_scikit_learn_does(tmp_path):
    rng = np.random.default_rng(0)
    features, unseen = rng.normal(size=(2, 60, 31))
    has_tumour = features[:, 3] + rng.normal(size=60) > 0.5
    forest.grow_forest(features, has_tumour, np.ones(60), seed=3).save(tmp_path)
    theirs = RandomForestClassifier(20, class_weight="balanced", random_state=3)
    expected = theirs.fit(features, has_tumour, np.ones(60)).predict_proba(unseen)[:, 1]
    assert [forest.load_forest(tmp_path).vote(each) for each in unseen] == pytest.approx(expected)


def test_what_is_not_outlined_is_unknown_unless_the_outline_is_complete():
    slide = outlined_slide("A", True)
    benign, tumour = labelled_places(slide)
    assert (len(benign), sorted(tumour.tolist())) == (0, [[1, 2], [1, 3], [2, 2], [2, 3]])
    assert len(labelled_places(replace(slide, complete=True))[0]) == 8
    assert [len(each) for each in labelled_places(outlined_slide("B", False))] == [12, 0]


def test_a_batch_shows_each_class_at_its_own_places():
    images, classes = Patches(cohort(2)).draw(np.random.default_rng(0), 8)
    assert classes.sum() == 4
    assert (images[:, 128, 128] == BAND_COLOURS[2 - classes]).all()


def test_the_heatmap_lies_on_the_tumour_and_ends_with_the_tissue_whatever_the_scale(tmp_path):
    # Patches are 512 by 128 slide pixels, and the tumour crosses from one mask tile into the next.
    def colour_at(x, y):
        return BAND_COLOURS[np.where((x >= 512) & (y >= 1920), 1, 2)]

    tissue = shapely.box(0, 1792, 1050, 2112)
    source = fake_source(colour_at, 2000, 2400, mpp=(0.25, 1), tissue=tissue)
    found = map_slide(painter_of(Darkness(), [source]), source, ignore, tmp_path)
    assert np.isfinite(found).sum() == 6
    assert np.argwhere(found > 0.5).tolist() == [[15, 1], [16, 1]]
    heat = read_mask(tmp_path / "tumour.tif")
    assert [heat[y // 8, x // 32] for x, y in [(100, 2000), (600, 2100), (600, 2130), (1040, 2000)]] == [
        1,
        21,
        0,
        0,
    ]

    grown = forest.grow_forest([[0] * 31, list(features_of(found).values())] * 5, [False, True] * 5, None, 0)
    call_slide(grown, found * np.nan, source, tmp_path)
    assert read_slide_call(tmp_path) is None
    call_slide(grown, found, source, tmp_path)
    call = read_slide_call(tmp_path)
    assert (call.called, call.regions, call.doubts) == (1, [[512, 1920, 1024, 2176]], [])


@quick
@given(st.lists(st.sampled_from(["b", "t", "bt", ""]), min_size=1, max_size=9), st.integers(0, 9))
def test_folds_hold_each_patient_once_whenever_each_class_has_two(kinds, seed):
    having = [{str(at) for at, each in enumerate(kinds) if letter in each} for letter in "bt"]
    patients = set(map(str, range(len(kinds))))
    folds = fitting.folds_of(patients, having, seed)
    dealt = sorted(patient for fold in folds for patient in fold)
    assert dealt == (sorted(patients) if min(map(len, having)) > 1 else [])


def test_the_forest_learns_from_heatmaps_of_patients_whom_the_classifier_never_saw(
    tmp_path, encoder, monkeypatch
):
    slides, mapped = cohort(5), []

    def pixels_read():
        return [slide.source.open().enter_result.pixels_read for slide in slides]

    def fit_classifier(encoder, draw, **options):
        before, network = pixels_read(), Darkness()
        draw(np.random.default_rng(0), 40)
        mapped.append(
            {each.patient for each, old, new in zip(slides, before, pixels_read(), strict=True) if new > old}
        )
        return network

    def watched(painter, source, progress):
        [patient] = [each.patient for each in slides if each.source is source]
        assert len(mapped[-1]) >= 3
        assert patient not in mapped[-1]
        unseen.append(patient)
        return map_slide(painter, source, progress)

    unseen = []
    monkeypatch.setattr(fitting, "fit_classifier", fit_classifier)
    monkeypatch.setattr(fitting, "map_slide", watched)
    for name in ("model", "resumed"):
        fitting.Fit(slides, tmp_path, 1, 0, print, print).run(tmp_path / encoder, tmp_path / name, ignore)
        assert sorted(unseen) == [each.patient for each in slides]
        assert forest.load_forest(tmp_path / name).vote([0] * 31) < 0.5


def test_outlines_smaller_than_a_patch_are_refused(tmp_path):
    benign, tumour = cohort(2)
    slides = [benign, replace(tumour, outline=shapely.Point(600, 400).buffer(20))]
    with pytest.raises(UserError, match=r"at least 0\.13 mm across"):
        fitting.Fit(slides, tmp_path, 1, 0, print, print).run(tmp_path, tmp_path, ignore)
