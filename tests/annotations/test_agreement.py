"""The geometry is checked against painting the same marks on a small grid."""

from itertools import product

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from annotations.agreement import Sheet, compare, overlay, pair_points
from annotations.disputes import Comparison
from annotations.overlaps import Mark

ANCESTORS = {"nest": {"dermis"}}
LABELS = ["epidermis", "dermis", "nest"]
REACH = (1.5, 1.5)
CENTRES = [shapely.Point(x + 0.5, y + 0.5) for x, y in product(range(8), repeat=2)]

corner, side = st.integers(0, 4), st.integers(1, 4)
boxes = st.builds(lambda x, y, w, h: shapely.box(x, y, x + w, y + h), corner, corner, side, side)
areas = st.builds(Mark, st.sampled_from(LABELS), boxes)
points = st.builds(Mark, st.sampled_from(["mitosis", "melanocyte"]), st.builds(shapely.Point, corner, corner))
sheets = st.lists(areas, max_size=5).map(lambda marks: Sheet(marks, ANCESTORS))
mixed = st.lists(areas | points, max_size=8, unique=True).map(lambda marks: Sheet(marks, ANCESTORS))


def scores_of(*pair):
    return compare(pair, overlay(pair), (0, 1), REACH)


def painted(marks, place):
    label = None
    for mark in marks:
        if mark.geometry.contains(place) and (label, mark.label) != ("nest", "dermis"):
            label = mark.label
    return label


@given(sheets, sheets)
def test_dice_is_what_counting_pixels_gives(first, second):
    pixels = [(painted(first.marks, place), painted(second.marks, place)) for place in CENTRES]

    def dice(label, among):
        flags = [[each == label or (each, label) == ("nest", "dermis") for each in pair] for pair in among]
        total = sum(map(sum, flags))
        return pytest.approx(2 * sum(map(all, flags)) / total) if total else None

    scores = {score.label: (score.dice, score.dice_where_both_marked) for score in scores_of(first, second)}
    used = {label for pair in pixels for label in pair if label}
    assert scores == {label: (dice(label, pixels), dice(label, filter(all, pixels))) for label in used}


@given(mixed, mixed)
def test_agreement_is_symmetric_and_complete_with_oneself(first, second):
    assert scores_of(first, second) == scores_of(second, first)
    assert all(score.dice == 1 for score in scores_of(first, first))
    assert Comparison([first, first], REACH).disputes == []


@given(st.lists(sheets, min_size=2, max_size=3), st.randoms(use_true_random=False))
def test_a_place_with_conflicting_labels_keeps_only_the_one_that_was_chosen(experts, random):
    comparison = Comparison(experts, REACH)
    ruled = [dispute for dispute in comparison.disputes if random.random() < 0.5]
    rulings = {dispute.key: random.choice([*dispute.options, None]) for dispute in ruled}
    left = [
        Mark(mark.label, geometry)
        for sheet, geometries in zip(experts, comparison.settle(rulings), strict=True)
        for mark, geometry in zip(sheet.marks, geometries, strict=True)
    ]
    # Training paints marks in the order of their last change, which the consensus does not keep.
    random.shuffle(left)
    for place in CENTRES:
        votes = {painted(sheet.marks, place) for sheet in experts} - {None}
        votes -= {"dermis"} if "nest" in votes else set()
        here = [dispute for dispute in comparison.disputes if dispute.geometry.contains(place)]
        assert len(here) <= 1
        assert any(dispute.is_conflict for dispute in here) == (len(votes) > 1)
        unruled = votes.pop() if len(votes) == 1 else None
        assert painted(left, place) == (rulings.get(here[0].key, unruled) if here else unruled)


@given(mixed)
def test_points_that_everyone_marked_count_once(sheet):
    settled = Comparison([sheet] * 3, REACH).settle({})
    kept = [geometry for geometries in settled for geometry in geometries if geometry.geom_type == "Point"]
    assert len(kept) == sum(map(len, sheet.points.values()))


def test_the_rim_of_a_conflict_goes_with_it_and_the_rim_of_an_agreement_is_no_dispute():
    def sheet(label, shift):
        nests = [shapely.Point(x + shift, 0).buffer(20) for x in (0, 100)]
        return Sheet([Mark(label, nests[0]), Mark("nest", nests[1])], ANCESTORS)

    experts = [sheet("nest", 0), sheet("nest", 1), sheet("epidermis", 2)]
    comparison = Comparison(experts, REACH, rim=4)
    [dispute] = comparison.disputes
    assert dispute.votes == ("nest", "nest", "epidermis")
    whole = pytest.approx(experts[0].marks[0].geometry.area)
    assert [left.area for left, _ in comparison.settle({})] == [0, 0, 0]
    assert [left.area for left, _ in comparison.settle({dispute.key: "nest"})] == [whole, whole, 0]


@given(st.randoms(use_true_random=False))
def test_settling_curved_marks_leaves_valid_shapes_that_no_longer_conflict(random):
    def mark():
        path = [(random.uniform(0, 60), random.uniform(0, 60)) for _ in range(3)]
        return Mark(random.choice(LABELS), shapely.MultiPoint(path).buffer(random.uniform(2, 20)))

    experts = [Sheet([mark() for _ in range(3)], ANCESTORS) for _ in range(3)]
    comparison = Comparison(experts, REACH, rim=2)
    rulings = {dispute.key: random.choice([*dispute.options, None]) for dispute in comparison.disputes}
    left = {label: [] for label in LABELS}
    for sheet, geometries in zip(experts, comparison.settle(rulings), strict=True):
        for each, geometry in zip(sheet.marks, geometries, strict=True):
            assert geometry.is_valid
            left[each.label].append(geometry)
    below = shapely.union_all(left["dermis"] + left["nest"])
    assert shapely.union_all(left["epidermis"]).intersection(below).area < 0.1


def test_points_pair_one_to_one_as_often_as_they_can_and_by_real_distance():
    # Taking the nearest first would pair 1 with 0.9 and leave the other two apart.
    assert pair_points([(0, 0), (1, 0)], [(0.9, 0), (2, 0)], (1, 1)) == {0: 0, 1: 1}
    assert len(pair_points([(0, 0), (0, 0.1)], [(0, 0)], (1, 1))) == 1
    assert pair_points([(0, 0)], [(0, 3), (3, 0)], (4, 2)) == {0: 1}


def test_a_cell_with_two_labels_keeps_neither_unless_one_is_chosen():
    experts = [
        Sheet([Mark(label, shapely.Point(x, 0))], {}) for x, label in enumerate(["mitosis", "melanocyte"])
    ]
    comparison = Comparison(experts, REACH)
    [dispute] = comparison.disputes
    for rulings, gone in (({}, [True, True]), ({dispute.key: "melanocyte"}, [True, False])):
        assert [left.is_empty for [left] in comparison.settle(rulings)] == gone
