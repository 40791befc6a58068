import io
import json

import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit

from slides.sheets.numbers import Numbers
from studies.importing.files import Source
from studies.statistics.few_groups import allowing_for_few_groups
from studies.statistics.glmm import NoEstimate, fit_glmm
from studies.statistics.laplace import Design, Point
from studies.statistics.model_file import read_model_columns
from tests.studies.planted import PLANTED, covers, planted_study
from workspace.errors import UserError

MEASURES = "magnification_pct roi_time_pct scanning_pct total_time_s zoom_max zoom_mean zoom_variance"
FITTABLE = [f"study_1x__{measure}" for measure in MEASURES.split()]
FITTABLE += [
    "bad_scales",
    "cbpp",
    "study_10x",
    "tiny",
    "verbagg",
    "zero_both_variances",
    "zero_reader_variance",
]


def glmm(*arguments):
    out = io.StringIO()
    call_command("glmm", *map(str, arguments), stdout=out)
    return out.getvalue()


def reference_and_arguments(shared, name):
    model = json.loads((shared / f"data/statistics/{name}.json").read_text())
    return model["reference"], [
        *(shared / "data/statistics" / model["data"], "--json", "--outcome", model["response"]),
        *("--fixed", ",".join(model["predictors"]), "--random", ",".join(model["groups"])),
    ]


@pytest.mark.parametrize("name", FITTABLE)
def test_the_command_matches_glmer(shared, name):
    expected, arguments = reference_and_arguments(shared, name)
    found = json.loads(glmm(*arguments))
    for term, error in expected["se"].items():
        assert found["beta"][term] == approx(expected["beta"][term], abs=0.001 * error)
    for key in ("se", "odds_ratio", "or_ci95_low", "or_ci95_high"):
        for term, value in expected[key].items():
            # Too large for a float, in R as here.
            assert found[key][term] == (None if value is None else approx(value, rel=0.001))
    for key in ("p", "re_sd", "loglik", "singular"):
        assert found[key] == approx(expected[key], abs=0.0001)


@pytest.mark.parametrize(("name", "cause"), [("complete", "roi_time_pct"), ("quasi", "board_certified")])
def test_separation_is_refused_and_its_cause_named(shared, name, cause):
    with pytest.raises(SystemExit, match=f"Separation: “{cause}” predicts"):
        glmm(*reference_and_arguments(shared, f"separation_{name}")[1])


@pytest.mark.parametrize("sets", [1, 2])
@pytest.mark.parametrize("sizes", [[9], [9, 4], [9, 5, 3]])
def test_the_likelihood_and_gradient_agree_with_plain_dense_algebra(sizes, sets):
    draw = np.random.default_rng(0)
    levels = [np.array([draw.choice(range(row % sets, n, sets)) for row in range(80)]) for n in sizes]
    outcome, predictors = draw.integers(2, size=80).astype(float), draw.normal(size=(80, 2))

    def loglik(parameters):
        z = np.hstack(
            [sd * np.eye(n)[each] for sd, n, each in zip(parameters[2:], sizes, levels, strict=True)]
        )
        u = np.zeros(sum(sizes))
        for _ in range(20):
            chance = expit(predictors @ parameters[:2] + z @ u)
            curvature = z.T * (chance * (1 - chance)) @ z + np.eye(len(u))
            u += np.linalg.solve(curvature, z.T @ (outcome - chance) - u)
        return np.log(np.abs(1 - outcome - chance)).sum() - u @ u / 2 - np.linalg.slogdet(curvature)[1] / 2

    at = draw.normal(size=2 + len(sizes))
    design = Design(outcome, predictors, levels)
    assert len(sizes) == 1 or design.shape[0] == sets
    point = Point(design, at, np.zeros(design.total)).at_mode()
    assert point.loglik == approx(loglik(at))
    slopes = [(loglik(at + move) - loglik(at - move)) / 2e-5 for move in 1e-5 * np.eye(len(at))]
    assert point.gradient == approx(slopes, abs=1e-6)


def test_intervals_cover_a_planted_effect_about_95_times_in_100():
    effects = [fit_glmm(*planted_study(seed, 20, 40, 2)).effects["measure"] for seed in range(120)]
    assert 0.9 <= np.mean([covers(each, PLANTED["measure"]) for each in effects]) < 1
    # Intervals that were too wide would cover too.
    assert np.mean([each.se for each in effects]) == approx(np.std([each.beta for each in effects]), rel=0.15)


def test_only_what_varies_between_readers_is_judged_by_their_number():
    outcome, fixed, random = planted_study(1, 12, 60, 1, aided=True)
    del fixed["measure"]
    fit = fit_glmm(outcome, fixed, random)
    arm, years = map(allowing_for_few_groups(fit, fixed, random).get, ("arm", "years"))
    assert (years.df, years.se) == approx((12 - 3, fit.effects["years"].se * np.sqrt(12 / 9)))
    # Student's t for 9 degrees of freedom, from a table.
    assert np.log(years.odds_ratios()[2]) == approx(years.beta + 2.2622 * years.se, rel=1e-4)
    assert arm.odds_ratios() == approx(fit.effects["arm"].odds_ratios(), rel=1e-3)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda y, x, g: x.update(a=(a := x["years"] / 5), b=y - a), "“(a|years)” follows"),
        (lambda y, x, g: x.update(b=y - x["measure"]), "Separation: “measure” together with “b”"),
        (lambda y, x, g: x.update(a=y * (np.arange(len(y)) < 9)), "Separation: “a” predicts"),
        (lambda y, x, g: x.update(a=np.full(len(y), 0.1)), "“a” is the same in every row"),
        (lambda y, x, g: y.fill(1), "Every outcome is the same"),
        (lambda y, x, g: np.copyto(y, np.arange(len(y)) > 2), "only 3 of the 400 outcomes"),
        (lambda y, x, g: np.copyto(y, g["case"] < 20), "decided by the case"),
        (lambda y, x, g: g["reader"].fill(0), "only one reader"),
        (lambda y, x, g: g.update(case=np.arange(len(y))), "each case occurs only once"),
    ],
)
def test_data_without_an_answer_are_refused_with_the_reason(change, reason):
    change(*(study := planted_study(1, 20, 40, 2)))
    with pytest.raises(NoEstimate, match=reason):
        fit_glmm(*study)


def test_small_studies_end_in_a_cautioned_fit_or_a_reason():
    fitted = 0
    for seed in range(40):
        try:
            fit = fit_glmm(*planted_study(seed, 4, 7, 1))
        except NoEstimate as reason:
            assert "did not settle" not in str(reason)
            continue
        fitted += 1
        assert len(fit.too_little_data) == 2
        assert fit.singular == ("Singular" in fit.cautions[-1])
        json.dumps(fit.as_json(), allow_nan=False)
    assert fitted > 15


def test_the_command_prints_a_table_and_says_what_it_left_out(tmp_path):
    outcome, fixed, random = planted_study(1, 20, 40, 2)
    rows = np.column_stack([outcome, fixed["measure"], *random.values()])
    rows[0, 1] = np.nan
    np.savetxt(tmp_path / "a.csv", rows, "%g", ",", header="y,x,reader,case", comments="")
    printed = glmm(tmp_path / "a.csv", "--outcome", "y", "--fixed", "x", "--random", "reader,case")
    assert "Odds ratio" in printed and "Left out for a missing value: 1 of 400 rows (2)." in printed


def read(data, *names):
    return read_model_columns(Source("", len(data), lambda: io.BytesIO(data)), *names)


def test_a_file_may_be_longer_than_a_case_sheet_up_to_its_own_limit(monkeypatch):
    data = b"y,g\n" + b"1,a\n0,b\n" * 50_100
    assert read(data, "y", [], ["g"]).outcome.sum() == 50_100
    monkeypatch.setattr("studies.statistics.model_file.MAX_ROWS", 10)
    with pytest.raises(UserError, match="more than 10 rows"):
        read(data, "y", [], ["g"])


def test_a_file_is_read_as_a_european_spreadsheet_saves_it():
    text = "My study\r\n\r\nReader ;Total time;Site;Correct\r\n"
    text += "R1;1.234 s;Arm;YES\r\nr1;2,5 s;back;0,0\r\nR2;NA;arm;1\r\n"
    found = read(text.encode("utf-16"), "correct", ["total_time", "site"], ["reader"])
    assert ([*found.outcome], [*found.random["reader"]]) == ([1, 0], [0, 0])
    assert {name: [*values] for name, values in found.fixed.items()} == {
        "total_time": [1234, 2.5],
        "siteback": [0, 1],
    }


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("y,x,g\n1,3,a\n0,3o,b", "Row 3 of “x” holds “3o”"),
        ('y,x,g\n1,"1,234",a\n0,3,b', "decimals or for thousands"),
        ("y,x,g\n1,3 s,a\n0,2 min,b", "mixes “min” and “s”"),
        ("y,x,g\n2,3,a", "An outcome is 1 or 0"),
        ("y,x,g\n1,1e999,a", "too large"),
        ("y,x,g\n1,3,5,a", "more cells than the header"),
        ('y,x,g,note\n1,3,a,"so\n0,2,b,\n0,1,b,', "Row 2 opens a quotation mark"),
        ("y,z,g\n1,3,a", "no column “x”. It has: y, z, g"),
        ("y,x,x,g\n1,3,4,a", "2 columns called"),
    ],
)
def test_a_doubtful_file_is_refused(text, reason):
    with pytest.raises(UserError, match=reason):
        read(text.encode(), "y", ["x"], ["g"])


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_are_read_with_any_usual_marks(thousandths, marks):
    text, other = (f"{each:,}".translate(str.maketrans(",.", marks)) for each in (thousandths / 1000, 0.5))
    assert Numbers([text, other]).read(text, "") == thousandths / 1000
