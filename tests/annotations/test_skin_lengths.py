import math
from decimal import Decimal

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, MultiLineString, Point, affinity

from annotations.skin.breslow import measure_thickness
from annotations.skin.lengths import Uncalibrated
from annotations.skin.margins import measure_clearance
from annotations.skin.staging import recorded_thickness, t_category
from skinapp.demo_measurements import breslow_geometry
from slides.synthetic import make_slide
from workspace.errors import UserError

FLAT = [(0, 0), (1000, 0)]
DEEP = {"margin": "deep", "disease": "invasive"}


def breslow(surface, cell):
    return MultiLineString([surface, [surface[0], cell]])


@pytest.mark.parametrize(
    ("mm", "rounded", "plain", "ulcerated", "unknown"),
    [
        ("0.001", "0.1", "T1a", "T1b", "T1"),
        ("0.74", "0.7", "T1a", "T1b", "T1"),
        ("0.75", "0.8", "T1b", "T1b", "T1b"),
        ("1.04", "1.0", "T1b", "T1b", "T1b"),
        ("1.05", "1.1", "T2a", "T2b", "T2"),
        ("2.04", "2.0", "T2a", "T2b", "T2"),
        ("2.05", "2.1", "T3a", "T3b", "T3"),
        ("4.04", "4.0", "T3a", "T3b", "T3"),
        ("4.05", "4.1", "T4a", "T4b", "T4"),
    ],
)
@pytest.mark.parametrize("mpp", [0.25, 0.2527, 0.499, 1.1])
def test_a_drawn_thickness_is_rounded_half_up_and_then_staged(mm, rounded, plain, ulcerated, unknown, mpp):
    found = measure_thickness(breslow(FLAT, (300, float(mm) * 1000 / mpp)), {}, (mpp, mpp))
    assert (found.exact_mm, found.text) == (Decimal(mm), f"{rounded} mm")
    assert [t_category(found.exact_mm, ulcer) for ulcer in (False, True, None)] == [plain, ulcerated, unknown]


def test_rounding_happens_once():
    assert recorded_thickness(Decimal("0.7499")) == Decimal("0.7")


def test_a_tumour_cut_at_its_base_gives_lower_limits():
    assert measure_thickness(breslow(FLAT, (5, 1200)), {"at_least": True}, (1, 1)).text == "at least 1.2 mm"
    assert t_category(Decimal("1.2"), False, at_least=True) == "at least T2a"
    assert t_category(Decimal("5"), True, at_least=True) == "T4b"


@given(st.floats(0, 360), st.floats(0.1, 2), st.floats(0.1, 2), st.integers(1, 999), st.integers(10, 9000))
def test_thickness_is_at_right_angles_in_microns_at_any_angle_and_scale(turn, mpp_x, mpp_y, along, depth):
    microns = affinity.rotate(breslow(FLAT, (along, depth)), turn)
    found = measure_thickness(shapely.transform(microns, lambda xy: xy / (mpp_x, mpp_y)), {}, (mpp_x, mpp_y))
    assert found.exact_mm == Decimal(depth) / 1000
    plumb, surface = (np.diff(part.coords, axis=0)[0] * (mpp_x, mpp_y) for part in found.drawing.geoms)
    assert plumb @ surface == pytest.approx(0, abs=1e-3)


def test_a_raised_tumour_is_measured_to_its_top_and_not_to_its_flank():
    dome = [(-1000 * math.cos(turn), -2000 * math.sin(turn)) for turn in np.linspace(0, math.pi, 41)]
    assert measure_thickness(breslow(dome, (0, 500)), {}, (1, 1)).text == "2.5 mm"


def test_under_an_overhang_the_first_surface_counts():
    polyp = [(0, 0), (500, 0), (200, -900), (800, -900), (600, 0), (1000, 0)]
    assert measure_thickness(breslow(polyp, (300, 400)), {}, (1, 1)).text == "0.4 mm"


@pytest.mark.parametrize(
    ("geometry", "details", "cause"),
    [
        (breslow(FLAT, (1001, 500)), {}, "does not reach"),
        (breslow(FLAT, (500, 0)), {}, "lies on the traced surface"),
        (breslow([(0, 0), (9, 9), (9, 0), (0, 0)], (5, 50)), {}, "no direction"),
        (LineString(FLAT), {}, "not a traced surface"),
        (shapely.box(0, 0, 9, 9), {}, "not a traced surface"),
        (MultiLineString([FLAT, [(5, 0), (5, 5), (5, 9)]]), {}, "not a traced surface"),
        (MultiLineString([FLAT, FLAT, FLAT]), {}, "not a traced surface"),
        (breslow(FLAT, (5, 500)), {"at_least": "no"}, "cut at its base"),
        (breslow(FLAT, (5, 500)), {"atleast": True}, "cut at its base"),
    ],
)
def test_an_unclear_thickness_is_refused_with_its_cause(geometry, details, cause):
    with pytest.raises(UserError, match=cause):
        measure_thickness(geometry, details, (1, 1))


@pytest.mark.parametrize(("seed", "stage"), [(5, "T1b"), (7, "T1a"), (1, "T1b"), (3, "T1b"), (6, "T1a")])
def test_a_synthetic_melanoma_measures_what_its_truth_says(tmp_path, seed, stage):
    truth = make_slide(
        tmp_path / "a.tif", seed=seed, diagnosis_class=stage, slices=2, slice_width_um=1800, mpp=8
    )
    found = measure_thickness(breslow_geometry(truth), {}, (8, 8))
    # The truth is rounded, and runs to the nearest point of a wavy surface, which is a little closer.
    assert float(found.exact_mm) == pytest.approx(truth.breslow_mm, abs=0.06)
    # Its class T1b stands for pT1b or more.
    assert (t_category(found.exact_mm, False) == "T1a") == (stage == "T1a")


@pytest.mark.parametrize(
    ("end", "text"),
    [((1200, 800), "0.5 mm"), ((0, 4100), "2.1 mm"), ((400, 0), "0.1 mm"), ((4, 0), "clear by under 0.1 mm")],
)
def test_a_margin_is_measured_with_a_scale_for_each_axis_and_never_rounds_to_involved(end, text):
    found = measure_clearance(LineString([(0, 0), end]), DEEP, (0.25, 0.5))
    assert (found.text, found.involved) == (text, False)
    assert found.mm > 0


@pytest.mark.parametrize(
    ("geometry", "details"),
    [
        (LineString(FLAT), {}),
        (LineString(FLAT), {**DEEP, "margin": ["deep"]}),
        (LineString(FLAT), {**DEEP, "involved": "false"}),
        (LineString(FLAT), {**DEEP, "positive": True}),
        (LineString([*FLAT, (5, 5)]), DEEP),
        (Point(0, 0), DEEP),
        (shapely.MultiPoint(FLAT), DEEP),
    ],
)
def test_an_unclear_margin_is_refused(geometry, details):
    with pytest.raises(UserError, match="Measure it again"):
        measure_clearance(geometry, details, (1, 1))


def test_without_a_scale_there_are_no_millimetres_but_a_margin_can_be_involved():
    with pytest.raises(Uncalibrated):
        measure_thickness(breslow(FLAT, (5, 500)), {}, None)
    with pytest.raises(Uncalibrated):
        measure_clearance(LineString(FLAT), DEEP, None)
    assert measure_clearance(Point(0, 0), {**DEEP, "involved": True}, None).text == "involved"
