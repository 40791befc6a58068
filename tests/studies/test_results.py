import csv
import io
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from studies import tracks
from studies.measures import Measures
from studies.models import Participant, Reading, Study, StudyCase, Track
from studies.statistics import clustered
from studies.statistics.glmm import fit_glmm
from studies.statistics.multiplicity import holm
from studies.viewing import Event
from tests.routes.analysis import ROUTES
from tests.studies.planted import planted_study
from workspace import accounts

ORDER = ["MMD", "MIS", "T1a", "T1b"]
QUESTIONS = [{"text": "=Hard? <b>", "choices": ["no", '+"yes")']}, {"text": "Remarks", "choices": []}]
SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]]}


def make_study(project, design="single", readers=10, cases=30):
    """Two sets, with stored measures and no events. Mean zoom holds the planted effect."""
    now, draw, own = timezone.now(), np.random.default_rng(0), {"project": project}
    own["study"] = study = Study.objects.create(
        **own, title="Trial", scheme="four", design=design, questions=QUESTIONS, opened_at=now, closed_at=now
    )
    people = Participant.objects.bulk_create(
        Participant(**own, number=n + 1, code="Dr Secret", years=2 * n + 1, certified=n % 3 == 0, level=level)
        for n, level in zip(
            range(readers), ["expert", "trainee", "trainee", "expert"] * readers, strict=False
        )
    )
    slots = StudyCase.objects.bulk_create(
        StudyCase(**own, number=n + 1, code="Secret", set_number=n % 2 + 1, category=ORDER[n // 2 % 4])
        for n in range(cases)
    )
    outcome, fixed, random = planted_study(3, readers, cases, 2)
    readings = []
    for number in range(1, study.rounds + 1):
        for right, measure, reader, case in zip(outcome, fixed["measure"], *random.values(), strict=True):
            aided = design == "aided" and (reader // 2 + case // 2 + number) % 2 == 0
            right = (right != (number == 2 and draw.random() < 0.2)) or (aided and draw.random() < 0.5)
            category = ORDER[(case // 2 + (0 if right else draw.integers(1, 4))) % 4]
            measures = dict(zip(Measures._fields, draw.uniform(1, 99, 8), strict=True))
            readings.append(
                Reading(
                    **{**own, "participant": people[reader], "study_case": slots[case], "round": number},
                    **{"position": case, "aided": aided, "diagnosis": category, "category": category},
                    track=Track(project=project, **measures | {"mean_zoom": 10 + measure}),
                    answers=[str(draw.choice(QUESTIONS[0]["choices"])), '=1+1, "ü"\nnext'],
                    submitted_at=now,
                )
            )
    Track.objects.bulk_create(reading.track for reading in readings)
    Reading.objects.bulk_create(readings)
    return study


@pytest.fixture
def get(cast, as_user):
    client = as_user(cast.expert)
    return lambda route, study, **query: client.get(reverse(route, args=[study.pk]), query)


def unpack(response):
    return zipfile.ZipFile(io.BytesIO(b"".join(response)))


def rows_of(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"), newline="")))


def test_the_seven_models_use_first_unaided_readings_and_stated_units(project, get):
    study = make_study(project, "aided", readers=16)
    found = get("api-study-results", study).json()
    columns = ["track__mean_zoom", "participant__years", "participant__certified"]
    first = study.readings.filter(round=1, aided=False)
    given, reference, reader, case, *fixed = np.array(
        first.values_list(
            "category", "study_case__category", "participant__number", "study_case__number", *columns
        ),
        object,
    ).T
    expected = fit_glmm(given == reference, dict(zip("abc", fixed, strict=True)), {"r": reader, "c": case})
    assert [model["readings"] for model in found["models"]] == [120] * 7
    zoom = found["models"][1]["terms"][0]
    assert (zoom["unit"], zoom["odds_ratio"]) == (
        "per 5x",
        approx(np.exp(5 * expected.effects["a"].beta), 1e-4),
    )
    assert zoom["p"] < zoom["p_adjusted"] <= 7 * zoom["p"]

    aid = found["aid"]["model"]
    assert (aid["formula"], aid["readings"]) == ("correct ~ arm + round + (1 | reader) + (1 | case)", 480)
    assert aid["terms"][0]["unit"] == "aided against unaided" and aid["terms"][0]["low"] > 1
    assert found["repeatability"] == []
    assert "Does the model help?" in get("study-results", study).text


def test_agreement_is_counted_by_direction_set_and_round(project, get):
    study = make_study(project, "repeat")
    study.readings.filter(participant__number=1, study_case__number=1, round=1).update(category="other")
    found = get("api-study-results", study).json()
    in_order = study.readings.order_by("participant", "study_case")
    pairs = list(in_order.filter(round=1).values_list("study_case__category", "category"))
    ranks = np.array([[ORDER.index(name) for name in pair] for pair in pairs if "other" not in pair])
    everyone = found["accuracy"][0]
    steps = np.sign(ranks[:, 1] - ranks[:, 0]).tolist()
    assert [everyone[key] for key in ("under", "same", "over", "unordered")] == [
        *map(steps.count, (-1, 0, 1)),
        1,
    ]
    for way in ("under", "over"):
        share = everyone[f"{way}_share"]
        assert 0 < share["low"] < share["value"] == everyone[way] / len(pairs) < share["high"] < 0.5
    assert everyone["kappa"]["value"] == approx(cohen_kappa_score(*zip(*pairs, strict=True)))
    assert everyone["quadratic_kappa"]["value"] == approx(cohen_kappa_score(*ranks.T, weights="quadratic"))
    assert (
        everyone["confusion"]["classes"] == [*ORDER, "other"] and everyone["confusion"]["counts"][0][4] == 1
    )
    assert [(row["set"], row["readers"], row["cases"]) for row in found["fleiss"]] == [(1, 5, 15), (2, 5, 15)]
    rounds = [list(in_order.filter(round=number).values_list("category", flat=True)) for number in (1, 2)]
    assert found["repeatability"][0]["kappa"]["value"] == approx(cohen_kappa_score(*rounds))
    assert "Milder in round 2" in get("study-results", study).text

    Study.objects.update(scheme="diagnosis")
    by_name = get("api-study-results", study).json()["accuracy"][0]
    assert (by_name["linear_kappa"], by_name["over"], by_name["kappa"]) == (None, 0, everyone["kappa"])


def test_trouble_is_explained_and_gives_no_confident_number(project, get):
    study = make_study(project)
    wrong = [each.pk for each in study.readings.select_related() if each.category != each.study_case.category]
    Track.objects.update(roi_percent=None, scanning_percent=80)
    Track.objects.filter(reading__in=wrong).update(scanning_percent=20)
    Track.objects.filter(reading__participant__number__gt=4).update(max_zoom=None)
    Track.objects.filter(reading__study_case__number__gt=20).update(zoom_variance=None)
    Participant.objects.update(certified=True)
    models = {model["name"]: model for model in get("api-study-results", study).json()["models"]}
    assert models["roi_percent"]["terms"] == models["scanning_percent"]["terms"] == []
    assert (models["max_zoom"]["status"], models["max_zoom"]["terms"][0]["p"]) == ("too_little_data", None)
    assert (models["zoom_variance"]["status"], models["zoom_variance"]["left_out"]) == ("many_missing", 50)
    page = get("study-results", study).text
    for words in (
        "Separation: “Scanning”",
        "150 without “ROI time”",
        "“Certification” is the same",
        "Uncertain",
    ):
        assert words in page
    assert "Hard? <b>" not in page


@pytest.mark.parametrize("kept", [0, 1, 16])
def test_a_study_that_has_hardly_begun_still_has_its_pages_and_export(project, get, kept):
    study = make_study(project, "aided", readers=4, cases=8)
    study.readings.exclude(pk__in=list(study.readings.values_list("pk", flat=True)[:kept])).update(
        submitted_at=None
    )
    assert [get(route, study).status_code for route in ROUTES] == [200] * len(ROUTES)
    assert len(rows_of(unpack(get("api-study-export", study)), "readings.csv")) == kept


def test_covariates_can_be_changed(project, get):
    study = make_study(project)

    def formula(place, **query):
        return (
            get("api-study-results", study, **query).json()["models"][place]["formula"].partition(" + (")[0]
        )

    assert formula(4, covariates="", strict_roi="true") == "correct ~ strict_roi_percent"
    assert (
        formula(0, covariates="total_seconds,question_1_value")
        == "correct ~ total_seconds + question_1_value"
    )
    refused = get("study-results", study, covariates="question_2_value")
    assert refused.status_code == 400 and "no covariate “question_2_value”" in refused.text


def test_readings_are_paged_and_link_to_the_viewing_that_exists(project, slide, get):
    study = make_study(project)
    assert "101 to 150 of 150" in get("study-measures", study, page=3).text
    listed = get("api-study-measures", study, offset=140).json()
    assert (listed["count"], [row["reader"] for row in listed["results"]]) == (150, ["R10"] * 10)
    reading = study.readings.get(participant__number=1, study_case__number=1)
    Track.objects.filter(reading=reading).update(view_count=3)
    study.cases.filter(number=1).update(slides=[str(slide.pk)])
    page = get("study-measures", study, reader="R01")
    assert (
        len(page.context["page"]) == 15 and page.text.count(">Replay<") == page.text.count(">Heatmaps<") == 1
    )
    assert reverse("replay-reading", args=[reading.pk]) in page.text
    assert reverse("study-case-viewing", args=[reading.study_case_id]) in page.text


def test_nobody_has_both_the_results_and_cases_left_to_read(project, cast, as_user):
    study, client = make_study(project, readers=2, cases=4), as_user(cast.reader)
    Study.objects.update(closed_at=None)
    study.participants.filter(number=1).update(user=cast.reader, consented_at=timezone.now())
    study.readings.filter(participant__number=1, study_case__number=1).update(submitted_at=None)
    urls = [reverse(route, args=[study.pk]) for route in ROUTES]
    assert {client.get(url).status_code for url in urls} == {403}
    accounts.set_role(project, cast.reader, "expert")
    assert {client.get(url).status_code for url in urls} == {200}
    assert not study.readings.filter(submitted_at=None)


def test_the_export_is_tidy_pseudonymous_and_described(project, get):
    study = make_study(project, readers=4, cases=8)
    study.cases.filter(number=1).update(rois={"": [SQUARE]})
    study.participants.filter(number=4).update(withdrawn_at=timezone.now())
    Track.objects.update(mpp=0.5)
    events = [Event(1000.0 * n, 0.1 + n, -2, 4000 / (1 + n), 500, 90, 0, 1000, 2, 1) for n in range(3)]
    for reading in study.readings.filter(study_case__number__lte=2):
        tracks.record(reading.track, [tracks.Visit(None, np.array(events))], {})
    archive = unpack(get("api-study-export", study))
    files = {name: rows_of(archive, name) for name in archive.namelist() if name.endswith(".csv")}
    described = [(row["file"], row["column"]) for row in files.pop("dictionary.csv")]
    assert sorted(described) == sorted((name, column) for name, rows in files.items() for column in rows[0])
    assert not any(
        b"Secret" in archive.read(name) or b"R04" in archive.read(name) for name in archive.namelist()
    )
    assert len(files["readings.csv"]) == 12 and files["readings.csv"][0]["question_2"] == '\'=1+1, "ü"\nnext'
    assert files["rois.csv"] == [
        {"case": "C001", "reading": "", "slide": "1", "wkt": "POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))"}
    ]
    names = "time_ms centre_x centre_y width height rotation flipped window_width pixel_ratio visible zoom"
    written = [[float(row[name]) for name in names.split()] for row in files["events.csv"]]
    assert np.array(written) == approx(np.array([[*event, 5 + event.time / 200] for event in events] * 3))
    views = [
        (row["reader"], row["start"], row["seconds"], row["centre_x"], row["zoom"])
        for row in files["views.csv"]
    ]
    assert views[:2] == [("R01", "0", "1", "0.1", "5.0"), ("R01", "1", "1", "1.1", "10.0")]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with lme4")
def test_the_r_script_refits_the_same_models(project, get, tmp_path):
    study = make_study(project, "aided", readers=16)
    # Two of the seven are enough, as each takes R a while. One of them lacks some values.
    Track.objects.update(**dict.fromkeys(Measures._fields[2:]))
    Track.objects.filter(reading__study_case__number=3).update(total_seconds=None)
    archive = unpack(get("api-study-export", study, covariates="years_experience,level,question_1_value"))
    archive.extractall(tmp_path)
    run = subprocess.run(["Rscript", "refit.R"], cwd=tmp_path, capture_output=True, text=True)
    if "there is no package called" in run.stderr:
        pytest.skip("needs lme4")
    assert run.returncode == 0, run.stderr
    theirs = list(csv.DictReader((tmp_path / "refitted.csv").read_text().splitlines()))
    ours = [row for row in rows_of(archive, "models.csv") if row["odds_ratio"]]
    assert len(ours) == 10
    for our, their in zip(ours, theirs, strict=True):
        assert their["term"].startswith(our["variable"])
        for key in ("readings", "odds_ratio", "low", "high", "df", "p", "p_adjusted"):
            assert float(our[key] or -1) == approx(float(their[key] or -1), rel=0.002)


def test_holms_adjustment_steps_down_and_keeps_the_order():
    found = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.6, "e": 0.7})
    assert found == approx({"a": 0.12, "b": 0.05, "c": 0.12, "d": 1, "e": 1})


def test_intervals_of_accuracy_and_kappa_allow_for_readers_and_cases():
    draw, covered = np.random.default_rng(0), []
    reader, case = np.indices((12, 30)).reshape(2, -1)
    for _ in range(200):
        # Accuracy is 0.7 over all readers and cases, and so kappa is 0.4 for two equally common classes.
        right = (
            draw.random(360)
            < 0.7 + draw.uniform(-0.15, 0.15, 12)[reader] + draw.uniform(-0.15, 0.15, 30)[case]
        )
        truth = draw.integers(2, size=30)[case]
        pairs = list(map(clustered.Pair, *(each.tolist() for each in (reader, case, truth, truth == right))))
        accuracy, kappa = clustered.agreement(pairs), clustered.kappa(pairs)
        covered.append([accuracy.low < 0.7 < accuracy.high, kappa.low < 0.4 < kappa.high])
    assert np.mean(covered, axis=0) == approx([0.95, 0.95], abs=0.04)
