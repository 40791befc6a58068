import csv

import pytest

from inference.catalogue import KINDS
from inference.classification import classification_details
from inference.experiments.reporting import progress_of, runs_of
from inference.experiments.running import CHANGED, revive_experiments, start_experiment
from inference.kinds.base import Evaluation
from tests.inference.findings import diagnosis_of
from tests.inference.test_diagnosis import cases, fake_segmentation  # noqa: F401
from tests.inference.test_evidence import blind
from workspace.errors import UserError
from workspace.jobs import cancel, run_queued
from workspace.models import Job

pytestmark = pytest.mark.usefixtures("cases")


@pytest.fixture
def lessons(monkeypatch):
    """What each fit was given, with no network behind it."""
    given = []
    details = classification_details([0], [[1, 0, 0, 0]], ["a"], "ABCD")
    monkeypatch.setattr(KINDS["diagnosis"], "fit", given.append)
    monkeypatch.setattr(KINDS["diagnosis"], "evaluate", lambda *_: Evaluation({}, "cases", [], details))
    return given


def start(project, masks=(), seeds=2):
    return start_experiment(project, None, masks, [["7.5"]], seeds, baseline=False, steps=2)


def progress(experiment):
    experiment.refresh_from_db()
    return progress_of(experiment, runs_of(experiment))


def test_runs_leave_tables_and_no_version_until_the_choice_is_trained(
    project, admin, monkeypatch, mark, train
):
    mark(project.slides.get(name="mild"))
    train()
    monkeypatch.setitem(KINDS["diagnosis"].steps, "quick", 2)
    form = {"masks": "EP DE", "scales": "7.5", "seeds": 1, "baseline": "on", "length": "quick"}
    url = admin.post(f"/projects/{project.pk}/experiments/", form).url
    run_queued()
    assert "3 of 3 runs done" in admin.get(url).text
    assert project.model_versions.get().kind == "segmentation"
    rows = list(csv.DictReader(admin.get(f"{url}table.csv?table=masks").text.splitlines()))
    assert {(row["inputs"], row["synthetic"]) for row in rows} == {
        ("Slide alone", "1"),
        ("Slide + EP + DE", "1"),
        ("Slide alone, attention MIL", "1"),
    }
    for table, lines in {"confusion": 8, "scales": 3, "settings": 3, "runs": 3}.items():
        assert len(admin.get(f"{url}table.csv?table={table}").text.splitlines()) == 1 + lines
    admin.post(url, {"do": "train"})
    run_queued()
    version = project.model_versions.get(kind="diagnosis")
    assert (version.settings["choices"]["architecture"] == "mil") == ("MIL" in rows[0]["inputs"])
    assert version.scores["test"]["details"]["f_score"] == float(rows[0]["test_f_score_mean"])


def test_every_run_gets_its_own_setting_the_first_masks_and_no_test_patient(project, lessons, another_slide):
    first = fake_segmentation(project, ["EP", "DE"])
    start(project, [["DE", "EP"]])
    fake_segmentation(project, ["EP"])
    late = another_slide("late", "train").case
    project.cases.filter(pk=late.pk).update(diagnosis=diagnosis_of(project, "MIS"))
    run_queued()
    asked = [(each.model.settings["choices"]["masks"], each.model.settings["seed"]) for each in lessons]
    assert asked == [([], 0), (["EP", "DE"], 0), ([], 1), (["EP", "DE"], 1)]
    assert [each.folder for each in lessons[-1].upstream] == [first.folder]
    seen = {each.slide.name for lesson in lessons for each in [*lesson.training, *lesson.validation]}
    assert seen == {"mild", "deep", "check"}


def test_a_second_worker_finds_a_job_while_the_first_runs(project, lessons, monkeypatch):
    waiting = []
    queued = project.jobs.filter(state=Job.State.QUEUED, kind="inference.experiment")
    monkeypatch.setattr(KINDS["diagnosis"], "fit", lambda lesson: waiting.append(queued.count()))
    start(project, seeds=3)
    run_queued()
    assert waiting == [1, 1, 0]


def test_cancelling_keeps_what_is_done_and_the_rest_can_follow(project, lessons, admin, monkeypatch):
    experiment = start(project, seeds=4)
    url = f"/experiments/{experiment.pk}/"

    def fit(lesson):
        lessons.append(lesson)
        if len(lessons) == 2:
            admin.post(url, {"do": "cancel"})

    monkeypatch.setattr(KINDS["diagnosis"], "fit", fit)
    run_queued()
    revive_experiments()
    assert progress(experiment).items() >= {"done": 1, "left": 0, "resumable": True}.items()
    admin.post(url, {"do": "resume"})
    run_queued()
    assert [each.model.settings["seed"] for each in lessons] == [0, 1, 1, 2, 3]
    assert progress(experiment).items() >= {"done": 4, "problems": []}.items()


def test_cancelling_one_waiting_run_stops_no_other(project, lessons):
    experiment = start(project)
    cancel(experiment.runs.get(seed=0).job)
    revive_experiments()
    run_queued()
    assert [each.model.settings["seed"] for each in lessons] == [1]


def test_a_changed_reference_ends_the_experiment(project, lessons, monkeypatch):
    experiment, changed = start(project, seeds=3), diagnosis_of(project, "MIS")
    tested = project.cases.filter(name="test")
    monkeypatch.setattr(KINDS["diagnosis"], "fit", lambda lesson: tested.update(diagnosis=changed))
    run_queued()
    expected = {"done": 1, "left": 0, "problems": [CHANGED], "resumable": False}
    assert progress(experiment).items() >= expected.items()


def test_an_experiment_needs_held_out_patients_and_known_settings(project):
    with pytest.raises(UserError, match="These masks are on offer: none"):
        start(project, [["EP"]])
    with pytest.raises(UserError, match="seeds must be from 1 to 10"):
        start(project, seeds=11)
    project.patients.filter(split="validation").update(split="train")
    with pytest.raises(UserError, match="held out for validation"):
        start(project)
    assert not project.experiments.exists()


def test_the_api_runs_an_experiment_whose_scores_no_blinded_expert_gets(
    project, lessons, admin, cast, as_user
):
    address, asked = f"/api/projects/{project.pk}/experiments/", {"scales": [["10"]], "seeds": 1}
    assert admin.post(address, {"scales": [["40"]]}, content_type="application/json").status_code == 400
    key = admin.post(address, asked, content_type="application/json").json()["id"]
    url, expert = f"/api/experiments/{key}/", as_user(cast.expert)
    admin.delete(url)
    run_queued()
    assert (lessons, expert.get(url).json()["results"]) == ([], None)
    admin.post(url)
    run_queued()
    assert [each["progress"]["done"] for each in expert.get(address).json()] == [2]
    assert [row["architecture"] for row in expert.get(url).json()["results"]["rows"]] == ["scatnet", "mil"]

    blind(cast.expert, project.cases.get(name="test"))
    for each in (url, f"/experiments/{key}/", f"/experiments/{key}/table.csv"):
        assert expert.get(each).status_code == 403
    assert "confusion" not in expert.get(f"/api/projects/{project.pk}/jobs/").text
