import json

import numpy as np
import pytest
from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.statistics.calibration import calibration
from annotations.statistics.roc import Ranking, area_under_curve, delong_variance, paired_delong
from inference.classification import class_f_scores, classification_details


def details_of(matrix, names, **options):
    pairs = [cell for cell, count in np.ndenumerate(np.array(matrix)) for _ in range(count)]
    references, calls = np.transpose(pairs)
    return classification_details(references, np.eye(len(names))[calls], range(len(pairs)), names, **options)


def test_the_papers_confusion_matrix_gives_the_papers_scores():
    matrix = [[17, 9, 3, 0], [3, 16, 10, 1], [5, 2, 18, 4], [0, 0, 8, 15]]
    details = details_of(matrix, ["MMD", "MIS", "T1a", "T1b"], ordered=True)
    assert details["f_score"] == details["sensitivity"] == pytest.approx(66 / 111)
    assert details["specificity"] == pytest.approx(288 / 333)
    assert details["balanced_accuracy"] == pytest.approx((17 / 29 + 16 / 30 + 18 / 29 + 15 / 23) / 4)
    assert details["classes"][0]["f_score"] == pytest.approx(34 / 54)
    assert [each["called"] for each in details["classes"]] == matrix
    assert details["weighted_kappa"]["kappa"] > details["kappa"]["kappa"]
    page = render_to_string("inference/_classification.html", {"details": details})
    assert all(text in page for text in ("111 cases of 111 patients", "0.595", "0.865", "DeLong"))


def test_the_32_slides_of_the_heatmap_paper_give_its_scores():
    details = details_of([[24, 0], [2, 6]], ["Benign", "Melanoma"], unit="slides")
    melanoma = details["classes"][1]
    assert (details["f_score"], melanoma["sensitivity"], melanoma["specificity"]) == (30 / 32, 0.75, 1)
    assert details["kappa"]["kappa"] == pytest.approx(0.818, abs=5e-4)


def test_areas_and_delong_match_proc(shared):
    folder = shared / "data/statistics"
    data = np.genfromtxt(folder / "asah.csv", delimiter=",", names=True)
    expected = json.loads((folder / "auc_delong.json").read_text())
    rankings = {name: Ranking(data["poor_outcome"], data[name]) for name in ("s100b", "wfns")}
    for name, ranking in rankings.items():
        area, theirs = area_under_curve(ranking, range(len(data))), expected["markers"][name]
        assert [area.auc, area.low, area.high] == pytest.approx([theirs["auc"], *theirs["ci95"]])
        assert delong_variance(*ranking.placements()) == pytest.approx(theirs["variance"])
    paired = expected["paired_delong"]
    assert paired_delong(*rankings.values()) == pytest.approx((paired["z"], paired["p"]))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=20))
def test_the_area_is_the_share_of_pairs_ranked_rightly_and_lies_under_the_curve(items):
    items = [*items, (True, 3), (False, 2)]
    ranking = Ranking(*zip(*items, strict=True))
    pairs = [np.sign(a - b) / 2 + 0.5 for yes, a in items if yes for other, b in items if not other]
    across, up = ranking.curve().T
    assert ranking.auc() == pytest.approx(np.mean(pairs)) == np.trapezoid(up, across)


def test_copies_of_a_patients_patch_do_not_narrow_the_interval():
    positive = np.arange(60) % 2
    scores = positive + np.random.default_rng(1).normal(size=60)
    once = area_under_curve(Ranking(positive, scores), range(60))
    copied = area_under_curve(Ranking(positive.repeat(30), scores.repeat(30)), np.arange(60).repeat(30))
    assert (once.remark, copied.remark) == ("DeLong", "Bootstrap over patients")
    assert [copied.low, copied.high] == pytest.approx([once.low, once.high], abs=0.025)


def test_many_patches_of_two_patients_get_words_and_no_interval():
    tumour = np.random.default_rng(0).random(5000)
    probabilities = np.column_stack([1 - tumour, tumour])
    details = classification_details(np.arange(5000) % 2, probabilities, ["a"] * 4000 + ["b"] * 1000, "NT")
    page = render_to_string("inference/_classification.html", {"details": details})
    assert "Too few patients for an interval" in page
    assert "95% interval" not in page
    assert len(json.dumps(details)) < 10_000


def test_a_perfect_ranking_claims_no_certainty():
    area = area_under_curve(Ranking([0] * 6 + [1] * 6, range(12)), range(12))
    assert (area.auc, area.low) == (1, None)


def test_one_case_of_a_class_that_the_model_lacks_still_gives_a_report():
    details = classification_details([2], [[0.7, 0.3, 0]], ["a"], "ABC")
    assert class_f_scores(details, "abc") == {"c": 0}
    json.dumps(details, allow_nan=False)


def test_calibration_measures_overconfidence_whatever_the_order_of_the_calls():
    assert calibration([0.9] * 40, [1] * 20 + [0] * 20).error == pytest.approx(0.4)
    assert calibration([0.5] * 40, [1] * 20 + [0] * 20).error == 0
