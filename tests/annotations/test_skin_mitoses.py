import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from annotations.skin.hot_spot import ASPECTS, TOLERANCE_UM, find_hot_spot, sides
from annotations.skin.lengths import Uncalibrated
from annotations.skin.mitoses import MAX_POINTS, count_mitoses
from workspace.errors import UserError

SEEDS = st.integers(0, 10**6)


def turned(points, angle):
    return points @ [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]


def brute_force(points, inset):
    """A fullest rectangle can be slid until two of its sides touch points, so those are all to try."""
    best = 0
    for angle in np.linspace(0, math.pi, 181):
        along, across = (values[None] - values[:, None] for values in turned(points, angle).T)
        for length, width in map(sides, ASPECTS):
            in_length = (along >= 0) & (along <= length - 2 * inset)
            in_width = (across >= 0) & (across <= width - 2 * inset)
            best = max(best, (in_length.astype(int) @ in_width.T).max())
    return best


def count(*points, mpp=(1, 1), **areas):
    return count_mitoses({"one": np.array(points, float)}, mpp, **areas)


@given(SEEDS, st.integers(1, 40), st.floats(100, 4000), st.floats(20, 2000))
def test_the_hot_spot_is_a_true_square_millimetre_that_brute_force_cannot_beat(seed, total, long, short):
    rng = np.random.default_rng(seed)
    points = turned(rng.normal(0, (long, short), (total, 2)), rng.uniform(0, 7)) + rng.uniform(0, 50_000, 2)
    spot = find_hot_spot(points)
    assert spot.region.area == pytest.approx(1e6)
    assert shapely.dwithin(spot.region, shapely.points(points), 1e-5).sum() == spot.count
    assert spot.count >= brute_force(points, TOLERANCE_UM)


@given(SEEDS, st.sampled_from(ASPECTS), st.floats(0, math.pi))
def test_a_rectangle_filled_to_its_corners_is_found_at_any_angle(seed, aspect, angle):
    rng = np.random.default_rng(seed)
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    planted = np.vstack([corners, rng.uniform(-1, 1, (20, 2))]) * (np.array(sides(aspect)) / 2 - TOLERANCE_UM)
    points = np.vstack([turned(planted, angle), rng.uniform(10_000, 30_000, (200, 2))])
    assert find_hot_spot(points).count == len(planted)


def test_a_cluster_is_found_among_thousands_of_points():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.uniform(0, 20_000, (3000, 2)), rng.uniform(7000, 7600, (80, 2))])
    spot = find_hot_spot(points)
    assert spot.count >= 80 and spot.region.contains(shapely.Point(7300, 7300))


def test_a_thin_lesion_gets_a_long_region_and_a_round_one_a_square():
    assert count(*[(x, x) for x in range(0, 2800, 400)]).sides_mm == (4, 0.25)
    assert count((0, 0), (100, 100), (200, 0)).sides_mm == (1, 1)


def test_the_square_millimetre_is_real_area_on_both_axes():
    row = [(step * 3000, 0) for step in range(5)]
    assert count(*row, mpp=(0.25, 1)).count == 5
    found = count(*row, mpp=(1, 0.25))
    assert (found.count, found.drawing.area * 0.25) == (2, pytest.approx(1e6))


def test_epidermal_mitoses_are_left_out_and_that_is_said():
    found = count((5, 5), (50, 5), (50, 200), epidermis=[shapely.box(0, 0, 100, 100)])
    assert (found.text, found.notes[-1]) == ("1 per mm²", "Left out: 2 in the epidermis.")
    assert count((5, 5), epidermis=[shapely.box(0, 0, 100, 100)]).text == "0 per mm²"


def test_a_small_tumour_is_counted_whole_and_not_scaled_up():
    nests = [shapely.box(0, 0, 500, 400), shapely.box(100, 0, 500, 400), shapely.box(9000, 0, 9500, 400)]
    found = count((10, 10), (9100, 10), (600, 10), tumour=nests)
    assert (found.text, found.tumour_mm2, found.outside_tumour) == ("2 in all the tumour", 0.4, 1)
    assert "not scaled up" in found.notes[0]
    assert count((10, 10), (9100, 10), tumour=[shapely.box(0, 0, 9500, 400)]).text == "1 per mm²"


def test_neighbouring_slices_are_not_one_square_millimetre():
    slices = [shapely.box(0, 0, 300, 300), shapely.box(400, 0, 700, 300)]
    points = [(100, 100), (500, 100), (600, 100)]
    assert (count(*points).count, count(*points, slices=slices).count) == (3, 2)
    assert count(*points, slices=slices, tumour=slices).tumour_mm2 == pytest.approx(0.09)


def test_a_figure_that_two_experts_marked_counts_once_and_close_neighbours_stay_two():
    first = np.array([(0, 0), (8, 0), (100, 0), (100, 1)], float)
    second = np.array([(1, 3), (7, 3), (104, 0), (100, -6), (300, 0)], float)
    found = count_mitoses({"first": first, "second": second}, (1, 1))
    assert (found.count, found.repeated) == (5, 4)


@given(SEEDS, st.integers(2, 4))
def test_experts_who_agree_add_nothing_to_the_count(seed, experts):
    rng = np.random.default_rng(seed)
    figures = np.unique(rng.integers(0, 20, (30, 2)), axis=0) * 30.0
    marked = {expert: figures + rng.uniform(-3, 3, figures.shape) for expert in range(experts)}
    assert count_mitoses(marked, (1, 1)).count == len(figures)


def test_no_scale_and_too_many_points_are_refused():
    with pytest.raises(Uncalibrated):
        count((0, 0), mpp=None)
    with pytest.raises(UserError, match="at most 10,000"):
        count(*[(0, 0)] * (MAX_POINTS + 1))
