import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

from annotations.statistics.confusion import confusion_matrix, scores
from annotations.statistics.kappa import cohen_kappa, fleiss_kappa


@pytest.fixture
def references(shared):
    folder = shared / "data/statistics"
    tables = {
        name: np.loadtxt(folder / f"{name}.csv", int, delimiter=",", skiprows=1)
        for name in ("diagnoses", "anxiety")
    }
    return json.loads((folder / "kappa.json").read_text()), tables


def assert_matches(found, expected):
    assert (found.kappa, found.z) == approx((expected["kappa"], expected["z_null"]), abs=1e-8)
    assert found.p == approx(expected["p"], abs=1e-9)


def test_cohens_kappa_and_its_interval_match_r(references):
    expected, tables = references
    found = cohen_kappa(confusion_matrix(*tables["diagnoses"].T[:2], range(1, 6)))
    assert_matches(found, expected["cohen"])
    assert [found.low, found.high] == approx(expected["cohen"]["ci95"])


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_weighted_kappa_matches_r(references, weights):
    expected, tables = references
    found = cohen_kappa(confusion_matrix(*tables["anxiety"].T, range(1, 7)), weights)
    assert_matches(found, expected["cohen_ordinal"][weights or "unweighted"])


def test_fleiss_kappa_matches_r(references):
    expected, tables = references
    assert_matches(
        fleiss_kappa([np.bincount(row, minlength=6) for row in tables["diagnoses"]]), expected["fleiss"]
    )


def test_fleiss_interval_covers_the_truth_when_ratings_are_missing():
    # A rater names the item's class with chance 0.7 and otherwise guesses, so kappa is 0.7 squared.
    draw, covered = np.random.default_rng(1), 0
    for _ in range(400):
        chances = 0.7 * np.eye(4)[draw.integers(4, size=60)] + 0.3 / 4
        found = fleiss_kappa(draw.multinomial(draw.integers(1, 8, 60), chances))
        covered += found.low < 0.49 < found.high
    assert 0.92 < covered / 400 < 0.98
    assert found.p is None


def test_worked_examples_give_the_published_scores():
    four = scores([[17, 9, 3, 0], [3, 16, 10, 1], [5, 2, 18, 4], [0, 0, 8, 15]])
    assert (four.accuracy, four.micro_specificity) == approx((66 / 111, 288 / 333))
    matrix = confusion_matrix("y" * 8 + "n" * 24, "y" * 6 + "n" * 26, "yn")
    assert matrix.tolist() == [[6, 2], [0, 24]]
    assert (scores(matrix).sensitivity[0], scores(matrix).specificity[0]) == (0.75, 1)
    assert cohen_kappa(matrix).kappa == approx(0.818, abs=5e-4)


def test_kappa_without_a_value_is_none_and_perfect_agreement_claims_no_interval():
    assert cohen_kappa([[9, 0], [0, 0]]) is cohen_kappa([[0, 0], [0, 0]]) is cohen_kappa([[4]]) is None
    assert fleiss_kappa([[3, 0], [2, 0]]) is fleiss_kappa([[1, 0], [0, 1]]) is fleiss_kappa([]) is None
    perfect = cohen_kappa([[2, 0], [0, 2]])
    assert (perfect.kappa, perfect.low) == (1, None)


@given(arrays(int, (4, 4), elements=st.integers(0, 9)), st.sampled_from([None, "linear", "quadratic"]))
def test_kappa_is_bounded_and_the_same_for_either_rater_first(matrix, weights):
    if found := cohen_kappa(matrix, weights):
        assert abs(found.kappa) <= 1 + 1e-9
        assert cohen_kappa(matrix.T, weights).kappa == approx(found.kappa)
