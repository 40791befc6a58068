import math

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from studies.viewing import Event, corners, find_views
from tests.tutoring.scene import DEEPEST, ROI, SURFACE
from tests.tutoring.stops import events
from tutoring.coaching import scoring
from tutoring.coaching.hints import Level, Need, Situation, next_hint, way_to
from tutoring.coaching.looking import Glass, Region
from tutoring.coaching.mistakes import Evidence, Mistake, judge
from tutoring.coaching.treatment import consequence

SLICES = [shapely.box(200, 200, 1200, 1200), shapely.box(1900, 200, 2900, 1200)]
KEY = Region(ROI, 20, "A note.")
OVERVIEW, LEFT, CORNER = (1500, 730, 2, 5), (700, 700, 10, 5), (2850, 1150, 40, 5)
PASSING, GLIMPSE, STUDY = (2300, 735, 10, 30), (2300, 735, 20, 1), (2300, 735, 20, 3)


def glass(*stops, regions=(KEY,), mpp=1):
    return Glass(find_views(events(*stops) if stops else []), mpp, [0, 0, 3000, 1400], regions, SLICES)


def situation(*stops, others=(), **changes):
    window = Event._make(events(*stops)[-1])
    return Situation([glass(*stops), *others], 0, window)._replace(**changes)


def ladder(now, count):
    hints = []
    for _ in range(count):
        hints.append(next_hint(now._replace(earlier=[*now.earlier, *(hint.given for hint in hints)])))
    return hints


@pytest.mark.parametrize(
    ("stops", "need"),
    [
        ([OVERVIEW], Need.REGION),
        ([OVERVIEW, LEFT], Need.SLICE),
        ([LEFT, CORNER], Need.REGION),
        ([PASSING, CORNER], Need.POWER),
        ([GLIMPSE], Need.TIME),
        ([STUDY, LEFT], Need.CLASS),
    ],
)
def test_the_need_follows_from_the_viewing(stops, need):
    assert next_hint(situation(*stops)).given.need == need


def test_zoom_elsewhere_or_beyond_what_a_region_needs_earns_nothing():
    assert judge(False, Evidence([glass((700, 700, 80, 50))], missed=1))[0] == Mistake.SEARCH
    assert judge(False, Evidence([glass(STUDY)])) == judge(False, Evidence([glass((2300, 735, 80, 3))]))


def test_any_equivalent_region_counts_on_any_slide():
    assert next_hint(situation(LEFT, others=[glass(STUDY)])).given.need == Need.CLASS


def test_a_region_on_an_unopened_slide_is_pointed_to_by_its_number():
    now = situation(STUDY, case=[glass(STUDY, regions=()), glass()])
    nudge, direction, region = ladder(now, 3)
    assert (nudge.given.need, direction.text, region.shown[0]) == (Need.SLIDE, "Look at slide 2.", 1)
    assert "outlined in yellow on slide 2" in region.text


def test_hints_rise_skip_what_is_missing_and_begin_again_after_progress():
    def levels(now):
        return [hint.given.level for hint in ladder(now, 5)]

    assert levels(situation(LEFT, has_overlay=True)) == [1, 2, 3, 4, 4]
    assert levels(situation(LEFT)) == [1, 2, 4, 4, 4]
    assert levels(situation(LEFT, case=[glass(LEFT, regions=())])) == [1, 2, 2, 2, 2]
    earlier = [hint.given for hint in ladder(situation(LEFT), 2)]
    assert next_hint(situation(LEFT, PASSING, earlier=earlier)).given.level == Level.NUDGE


def test_unasked_hints_wait_and_uncover_nothing():
    earlier, levels = [], []
    for count in range(1, 8):
        now = situation(*[(500 + at, 700, 10, 30) for at in range(count)], earlier=earlier, has_overlay=True)
        if hint := next_hint(now, asked=False):
            earlier.append(hint.given)
        levels.append(hint and hint.given.level)
    assert levels == [None, 1, None, 2, None, None, None]


def test_a_low_power_diagnosis_needs_no_region():
    assert next_hint(situation(OVERVIEW, low_power=True, unnamed=["Silhouette"])).given.need == Need.FINDING
    assert judge(False, Evidence([glass(OVERVIEW)], missed=1, low_power=True))[0] == Mistake.RECOGNITION


@given(st.floats(0, 360), st.booleans())
def test_a_direction_is_that_of_the_screen_however_the_slide_is_turned(rotation, flipped):
    window = Event(0, 500, 500, 400, 400, rotation, flipped, 700, 1, 1)
    [[_, top_right, *_]] = corners(find_views([window, window._replace(time=1000)]))
    beyond = shapely.Point(500 + 10 * (top_right - 500)).buffer(5)
    assert way_to(beyond, window, 1) == f"up and to the {'left' if flipped else 'right'}, about 3 mm away"


@pytest.mark.parametrize(
    ("evidence", "kind"),
    [
        (Evidence([glass(OVERVIEW)], missed=1), Mistake.SEARCH),
        (Evidence([glass(PASSING)]), Mistake.SEARCH),
        (Evidence([glass(STUDY)], named=1, missed=1), Mistake.RECOGNITION),
        (Evidence([glass(STUDY)], named=2), Mistake.INTERPRETATION),
        (Evidence([glass(STUDY)], considered=True), Mistake.INTERPRETATION),
        (Evidence([glass(STUDY)]), Mistake.UNKNOWN),
        (Evidence([glass()], missed=1), Mistake.UNKNOWN),
        (Evidence([glass(LEFT)], named=1), Mistake.UNKNOWN),
        (Evidence([glass(GLIMPSE)], missed=1), Mistake.UNKNOWN),
        (Evidence([glass(STUDY, regions=())], missed=1), Mistake.UNKNOWN),
        (Evidence([glass(STUDY, mpp=None)], missed=1), Mistake.UNKNOWN),
    ],
)
def test_the_kind_of_error_is_named_only_where_the_evidence_shows_it(evidence, kind):
    assert judge(False, evidence)[0] == kind


def test_a_lucky_answer_is_right_but_told_so():
    kind, reasons = judge(True, Evidence([glass(LEFT)]))
    assert (kind, "never looked" in reasons) == (None, True)


def test_a_structure_is_found_in_any_of_its_areas():
    key = scoring.Key(SLICES, mpp=(1, 1))
    assert [scoring.mark_find(key, [shapely.Point(x, 700)]).credit for x in (700, 1500, 1895)] == [1, 0, 1]


@given(st.floats(0, 150))
def test_an_outlines_credit_falls_with_its_overlap(shift):
    mark = scoring.mark_outline(
        scoring.Key([shapely.box(0, 0, 100, 100)]), [shapely.box(shift, 0, shift + 100, 100)]
    )
    assert math.isclose(mark.credit, min(1, max(0, (65 - shift) / 35)), abs_tol=1e-9)


@pytest.mark.parametrize(("microns", "credit"), [(749, 1), (750, 0.5), (850, 0), (450, 1)])
def test_breslow_is_rounded_before_it_is_compared(microns, credit):
    line = shapely.MultiLineString([SURFACE, [DEEPEST, (2300, 400 + microns)]])
    assert scoring.mark_breslow(scoring.Key(value=0.6, tolerance=0.1, mpp=(1, 1)), [line]).credit == credit


def test_mitoses_are_counted_in_their_hot_spot_and_no_answer_is_not_zero():
    points = list(shapely.points([(0, 0), (100, 0), (9000, 9000)]))
    assert scoring.mark_mitoses(scoring.Key(value=2, mpp=(1, 1)), points)[:2] == (1, "2")
    assert [scoring.mark_mitoses(scoring.Key(points, mpp=(1, 1)), given).credit for given in ([], None)] == [
        1,
        0,
    ]


def test_ticking_every_choice_does_not_pay():
    key = scoring.Key(choices="abcd", correct=[0, 1])
    assert [scoring.mark_choice(key, ticks).credit for ticks in ([0, 1], [0], [0, 1, 2, 3])] == [1, 0.5, 0]


def test_a_question_that_cannot_be_answered_does_not_count():
    assert scoring.total([(0.5, 2), (scoring.mark_breslow(scoring.Key(), []).credit, 5), (1, 2)]) == 0.75


@pytest.mark.parametrize(
    ("chosen", "reference", "words"),
    [
        (("Nevus", "I"), ("Basal cell carcinoma", ""), "too little"),
        (("T1b", "V"), ("T1a", "IV"), "more treatment"),
        (("Severe atypia", "III"), ("In situ", "III"), "much the same"),
        (("Psoriasis", ""), ("T1a", "IV"), "no rule"),
    ],
)
def test_the_meaning_for_treatment_is_stated_only_where_there_is_a_rule(chosen, reference, words):
    assert words in consequence(chosen, reference).meaning
