import pytest
from hypothesis import given
from hypothesis import strategies as st

from studies.viewing import Event, find_views


def at(seconds, x, visible=True):
    return Event(seconds * 1000, x, 0, 2000, 1000, 0, 0, 1000, 1, visible)


def views(events):
    return [(view.event.x, pytest.approx(view.seconds)) for view in find_views(events)]


@given(st.integers(5, 120))
def test_views_do_not_depend_on_the_frame_rate(frames):
    pan = [at(2 + frame / frames, 100 * frame / frames) for frame in range(1, frames + 1)]
    found = find_views([at(0, 0), *pan, at(6, 100)])
    assert [view.event.x for view in found] == [0, 100]
    assert [view.seconds for view in found] == pytest.approx([2, 4], abs=0.21)


def test_time_in_a_hidden_tab_does_not_count():
    assert views([at(0, 0), at(2, 0, visible=False), at(50, 0), at(53, 0)]) == [(0, 5)]


def test_idle_time_past_a_minute_does_not_count():
    assert views([at(0, 0), at(600, 1), at(601, 1)]) == [(0, 60), (1, 1)]


def test_zoom_is_the_equivalent_objective():
    [view] = find_views([at(1, 0), at(0, 0)])
    assert (view.zoom(0.25), view.zoom(None)) == (20, None)
