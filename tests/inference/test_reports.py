"""What the pages say before and after a training."""

import io

import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image

from inference.planning import plan_training
from slides import blinding
from slides.reading import open_slide
from tests.inference.toy.kind import CHOICES
from workspace import accounts
from workspace.jobs import cancel, run_queued

KIND = {"kind": "segmentation"}


def test_with_too_few_patients_the_report_says_so_and_shows_no_score(slide, mark, toy, train, admin):
    mark(slide)
    page = admin.get(f"/models/{train().pk}/")
    assert "Too few patients to hold any out" in page.text
    assert page.context["plots"]["scores"] == []


def test_a_report_compares_each_class_with_the_version_that_was_current(
    slide, another_slide, mark, toy, train, admin
):
    mark(slide)
    first = train()
    mark(another_slide("v", "validation"), "EP"), mark(another_slide("t", "test"), "DE")
    toy.score = lambda model, examples: 0.75 if model.folder == first.folder else 0.25
    page = admin.get(f"/models/{train().pk}/")
    validation, test = page.context["plots"]["scores"]
    assert (validation["measure"], validation["patients"], validation["rival"]) == (
        "Dice on marked pixels",
        1,
        1,
    )
    assert validation["rows"][0] == {"name": "Epidermis", "colour": "#0072b2", "value": 0.25, "rival": 0.75}
    assert (test["rival"], test["rows"][0]["name"]) == (None, "Dermis")
    assert "With only 1 patient" in page.text
    assert "Remark on version 2: &lt;b&gt;thin&lt;/b&gt;" in page.text
    assert [each["slide_name"] for each in page.context["worst"]] == ["v"]


def test_a_worst_example_shows_its_place_except_to_someone_who_is_blinded_to_the_case(
    project, slide, another_slide, mark, toy, train, admin, monkeypatch
):
    mark(slide)
    held = mark(another_slide("v", "validation"))
    version = train()
    [example] = admin.get(f"/api/models/{version.pk}/").json()["worst"]
    assert example["url"] == f"/slides/{held.pk}/#view=200.0,250.0,2.00000"
    thumbnail = Image.open(io.BytesIO(admin.get(example["thumbnail_url"]).content))
    with open_slide(held.image_path) as reader:
        place = reader.read(100, 150, 200, 200)
    assert np.abs(np.asarray(thumbnail.resize((200, 200)), int) - place).mean() < 6 < place.std()
    for box, status in [("1,2,3", 400), ("nan,0,1,1", 400), (f"-{10**30},9,{10**30},0", 200)]:
        assert admin.get(f"/slides/{held.pk}/place.jpeg?box={box}").status_code == status

    monkeypatch.setattr(blinding, "_blindings", [lambda user: project.cases.filter(name="v").values("pk")])
    for url in (
        f"/models/{version.pk}/",
        f"/api/models/{version.pk}/",
        f"/api/projects/{project.pk}/models/",
    ):
        assert "Missed" not in admin.get(url).text


def test_the_time_is_guessed_until_this_installation_has_trained_and_then_follows_the_nearest_run(
    project, slide, mark, toy, train
):
    def estimate(project):
        plan = plan_training(project, toy)
        return plan["estimated_from"], {each["length"]: each["seconds"] for each in plan["lengths"]}[
            "standard"
        ]

    steps = toy.steps["standard"]
    mark(slide)
    assert estimate(project) == ("guess", steps)
    train(steps=steps // 2), train(steps=1)
    project.model_versions.update(training_seconds=steps // 2 * 3)
    assert estimate(project) == ("project", 3 * steps)
    assert estimate(accounts.create_project("Other")) == ("installation", 3 * steps)


def test_a_kinds_own_settings_come_from_the_page_or_the_api_and_are_remembered(
    project, slide, mark, toy, admin
):
    toy.offered, page, api = CHOICES, f"/projects/{project.pk}/models/", f"/api/projects/{project.pk}/train/"
    mark(slide)

    def ask(**choices):
        admin.post(api, KIND | {"choices": choices}, "application/json")
        job = project.jobs.get(state="queued")
        cancel(job)
        return job.params["settings"]["choices"]

    assert ask() == {"scale": "10", "masks": ["EPN"]}
    assert ask(masks=["EPN", "EP"]) == {"scale": "10", "masks": ["EP", "EPN"]}
    assert 'value="EPN" checked' in admin.get(page).text
    admin.post(page, KIND | {"length": "quick", "choice-scale": "7.5"})
    run_queued()
    assert toy.lessons[0].model.settings["choices"] == ask() == {"scale": "7.5", "masks": []}
    assert "<th>Magnification</th><td>7.5x" in admin.get(f"/models/{project.model_versions.get().pk}/").text
    assert admin.get(api, KIND).json()["choices"][0]["chosen"] == "7.5"


@pytest.mark.parametrize(
    "bad", [{"scale": "40"}, {"scale": ["7.5", "10"]}, {"masks": [["EP"]]}, {"size": "1"}]
)
def test_a_setting_that_the_kind_does_not_offer_is_refused(project, slide, mark, toy, admin, bad):
    toy.offered = CHOICES
    mark(slide)
    answer = admin.post(f"/api/projects/{project.pk}/train/", KIND | {"choices": bad}, "application/json")
    assert (answer.status_code, project.jobs.count()) == (400, 0)


def test_the_command_sets_a_kinds_own_settings(project, slide, mark, toy):
    def train(*settings):
        options = [f"--set={each}" for each in settings]
        call_command("train", "segmentation", "--project=Skin", "--steps=1", *options)
        return project.model_versions.first().settings["choices"]

    mark(slide)
    toy.offered = CHOICES
    assert train("scale=7.5", "masks=EPN,EP") == {"scale": "7.5", "masks": ["EP", "EPN"]}
    assert train("masks=") == {"scale": "7.5", "masks": []}
    with pytest.raises(SystemExit, match="choose one of"):
        train("scale=40")
