import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from studies.measures import Measures, SlideViews, measure
from studies.viewing import Event, corners, find_views, join_visits, until, zooms


def at(seconds, x, zoom=20, visible=True, y=0, rotation=0):
    """On a slide of 0.25 microns per pixel, in a window of 1000 by 500."""
    return Event(seconds * 1000, x, y, 40_000 / zoom, 20_000 / zoom, rotation, 0, 1000, 1, visible)


def held(*stops):
    """Views from (seconds, x, zoom)."""
    times = np.cumsum([0, *(stop[0] for stop in stops)])
    return find_views([at(time, *stop[1:]) for time, stop in zip(times, [*stops, stops[-1]], strict=True)])


def views(events):
    return [(view["x"], pytest.approx(view["seconds"])) for view in find_views(events)]


@st.composite
def logs(draw):
    step = st.tuples(
        st.sampled_from([0.05, 0.1, 0.25, 0.3, 2, 70]),
        st.integers(0, 3).map(lambda x: x * 1500),
        st.sampled_from([1, 5, 10, 20]),
        st.sampled_from([True, True, True, False]),
    )
    steps = draw(st.lists(step, max_size=40))
    return [at(time, *step[1:]) for time, step in zip(np.cumsum([s[0] for s in steps]), steps, strict=True)]


@given(st.integers(5, 120))
def test_views_do_not_depend_on_the_frame_rate(frames):
    pan = [at(2 + frame / frames, 100 * frame / frames) for frame in range(1, frames + 1)]
    found = find_views([at(0, 0), *pan, at(6, 100)])
    assert list(found["x"]) == [0, 100]
    assert list(found["seconds"]) == pytest.approx([2, 4], abs=0.21)


@given(st.integers(5, 120))
def test_a_long_sweep_leaves_a_view_for_each_second(frames):
    sweep = [at(2 + frame / frames, 1 + 100 * frame / frames) for frame in range((7 * frames + 1) // 2)]
    found = find_views([at(0, 0), *sweep, at(5.5, 351), at(7, 351)])
    assert list(found["x"]) == pytest.approx([0, 100, 200, 300, 351], abs=21)
    assert list(found["seconds"]) == pytest.approx([2, 1, 1, 1, 2])


def test_time_in_a_hidden_tab_does_not_count():
    assert views([at(0, 0), at(2, 0, visible=False), at(50, 0), at(53, 0)]) == [(0, 5)]


def test_idle_time_past_a_minute_does_not_count():
    assert views([at(0, 0), at(50, 0), at(600, 1), at(601, 1)]) == [(0, 60), (1, 1)]


def test_zoom_is_the_equivalent_objective():
    found = find_views([at(1, 0), at(0, 0)])
    assert zooms(found, 0.25) == [20]
    assert np.isnan(zooms(found, None))


@given(logs(), st.randoms(), st.integers(0, 10**9))
def test_views_ignore_order_repeats_and_the_start_of_the_clock(events, random, shift):
    again = [event._replace(time=event.time + shift) for event in events * 2]
    random.shuffle(again)
    assert find_views(again).view(float) == pytest.approx(find_views(events).view(float), abs=1e-5)


@given(logs(), st.floats(0, 200))
def test_no_more_time_counts_than_has_passed_at_the_cut(events, seconds):
    rows = np.array(events, float).reshape(-1, 10)
    cut = find_views(until(rows, seconds * 1000))["seconds"]
    assert (cut > 0).all()
    assert cut.sum() <= min(seconds, find_views(rows)["seconds"].sum()) + 1e-6


def test_a_turned_window_covers_what_the_screen_showed():
    # With the slide turned a quarter clockwise, the screen's top left shows its lower left.
    turned = find_views([at(0, 0, rotation=90), at(1, 0)])
    assert corners(turned)[0, 0] == pytest.approx([-500, 1000])


def test_the_measures_of_a_worked_example_over_two_slides():
    roi = shapely.box(0, -500, 1000, 500)
    first = held((4, 0, 1), (1, 0, 2), (2, 0, 10), (3, 2400, 10), (2, 9000, 10), (2, 9000, 20))
    second = held((6, 0, 3))
    found = measure([SlideViews(first, 0.25, [roi]), SlideViews(second, 0.25)])
    zoom = [1, 2, 10, 10, 10, 20, 3]
    assert found == pytest.approx(Measures(20, 8, 20, np.var(zoom), 50, 200 / 7, 200 / 7, 25))


def test_a_glimpse_of_an_edge_counts_only_in_the_loose_form():
    found = measure([SlideViews(held((1, 2900, 10)), 0.25, [shapely.box(0, -500, 1000, 500)])])
    assert (found.roi_percent, found.strict_roi_percent) == (100, 0)


def test_what_cannot_be_measured_is_missing_and_not_zero():
    seen, roi = held((1, 0, 1), (1, 9, 2), (1, 9, 4)), shapely.box(0, 0, 9, 9)
    assert measure([SlideViews(seen[:0], 0.25, [roi])]) == Measures()
    assert measure([SlideViews(seen, None, [roi])]) == pytest.approx(
        Measures(3, None, None, None, 100, 200 / 3, 0)
    )
    assert measure([SlideViews(seen, 0.25)]).roi_percent is None
    assert measure([SlideViews(seen, 0.25), SlideViews(seen[:0], 0.25, [roi])]).roi_percent == 0


@given(logs())
def test_measures_keep_their_bounds_and_a_second_like_visit_only_doubles_the_time(events):
    once, rois = find_views(events), [shapely.Point(0, 0).buffer(400)]
    found = measure([SlideViews(once, 0.25, rois)])
    if not len(once):
        assert found == Measures()
        return
    assert 0 <= found.strict_roi_percent <= found.roi_percent <= 100
    assert found.magnification_percent + found.scanning_percent < 100
    twice = measure([SlideViews(join_visits([once, once]), 0.25, rois)])
    assert twice == pytest.approx(found._replace(total_seconds=2 * found.total_seconds))
