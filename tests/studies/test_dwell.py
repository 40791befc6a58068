import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from studies.attention import find_attention, suggest_regions
from studies.dwell import Grid, mean_dwell, seconds_on_screen
from studies.viewing import VIEW, corners
from tests.studies.test_viewing import held

BOUNDS = (-10_000, -5000, 38_400, 10_000)
places, sides = st.floats(-30, 130), st.floats(0.5, 150)


@given(
    st.lists(st.tuples(places, places, sides, sides, st.sampled_from([0, 90, 180, 37, -143.5])), max_size=5)
)
def test_a_place_gets_the_seconds_of_every_window_that_covers_it(windows):
    views, grid = np.zeros(len(windows), VIEW), Grid(3, -2, 4, 25, 20)
    views[["x", "y", "width", "height", "rotation"]] = windows
    views["seconds"] = 2.0 ** np.arange(len(views))
    y, x = (np.mgrid[:20, :25] + 0.5) * 4 + np.array([-2, 3])[:, None, None]
    least, most = (
        sum(
            shapely.contains_xy(shapely.Polygon(box).buffer(slack), x, y) * 2**at
            for at, box in enumerate(corners(views))
        )
        for slack in (-1e-3, 1e-3)
    )
    seconds = seconds_on_screen(views, grid)
    assert ((least <= seconds) & (seconds <= most)).all()


def test_a_group_is_its_mean_without_overviews():
    first, second = held((50, 9000, 0.5), (4, 0, 20), (3, 0, 4)), held((2, 0, 20))
    assert mean_dwell([first, second], BOUNDS, 0.25).max() == 4.5
    assert mean_dwell([first, second], BOUNDS, 0.25, least_zoom=20).max() == 3
    assert mean_dwell([first, second], BOUNDS, 0.25).min() == 0


def test_attention_is_a_zoom_peak_a_fixation_or_slow_panning():
    views = held(
        (9, 0, 5), (1, 0, 20), (2.5, 0, 10), (0.6, 500, 10), (0.6, 900, 10), (2, 9000, 10), (0.9, 9500, 10)
    )
    found = [list(np.flatnonzero(flags)) for flags in find_attention(views, 0.25)]
    assert found == [[1], [2], [3, 4]]
    assert [list(np.flatnonzero(flags)) for flags in find_attention(views, None)] == [[1], [], []]


def test_regions_are_where_people_lingered_and_the_shared_one_comes_first():
    first = held((30, 9000, 0.5), (5, 0, 20), (1, 8000, 20), (6, 20_000, 20))
    second = held((30, 9000, 0.5), (4, 0, 20))
    shared, own = suggest_regions([first, second], BOUNDS, 0.25)
    assert (shared.people, shared.seconds, own.people, own.kinds) == (2, 9, 1, ["fixations"])
    assert shared.outline.bounds == pytest.approx((-1000, -500, 1000, 500), abs=50)
    assert own.outline.centroid.x == pytest.approx(20_000, abs=50)
    assert suggest_regions([held((30, 9000, 0.5))], BOUNDS, 0.25) == []
