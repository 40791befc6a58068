import io
import shutil
import sys
from collections import Counter
from uuid import UUID

import pytest
import torch
from safetensors.torch import load_file

from inference.catalogue import KINDS
from inference.choosing import choose_settings
from inference.exchanging import export_version, import_version
from inference.kinds.encoder import byol
from inference.kinds.encoder.crops import TissueCrops
from inference.kinds.encoder.patients import divide_slides, place
from inference.lineage import learned_from
from inference.models import Prediction
from inference.predicting import start_prediction, unpredicted_slides, waiting_version
from inference.training import start_training
from slides.splits import place_patients
from tests.inference.fakes import banded_slide, ignore
from tests.inference.test_diagnosis import set_class
from workspace.errors import UserError
from workspace.jobs import wait

SMALL = byol.Recipe("", side=32, batch=4, hidden=16)


def test_an_interrupted_pretraining_ends_with_the_same_changed_weights(tmp_path, encoder):
    def run(name, progress=ignore):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        curves = Counter()
        draw = TissueCrops([banded_slide().source], [1]).draw
        options = {"steps": 4, "seed": 1, "checkpoints": folder, "progress": progress}
        byol.pretrain(start, folder, draw, SMALL, **options, plot=lambda name, *_: curves.update([name]))
        return load_file(folder / "model.safetensors"), curves

    def stop_halfway(done):
        if done == 0.5:
            raise KeyboardInterrupt

    start = tmp_path / encoder
    unbroken, curves = run("unbroken")
    assert curves == {"Loss": 4, "Spread of the features": 4}
    with pytest.raises(KeyboardInterrupt):
        run("broken", stop_halfway)
    resumed, curves = run("broken")
    assert curves["Loss"] < 4
    assert all(torch.equal(resumed[name], each) for name, each in unbroken.items())
    before = load_file(start / "model.safetensors")
    assert before.keys() == resumed.keys()
    assert not torch.equal(before["conv1.0.weight"], resumed["conv1.0.weight"])


def test_lightly_has_no_client_that_could_call_home():
    """Its releases before 1.6 asked a server for the latest version on import."""
    assert "lightly.loss" in sys.modules
    assert not [name for name in sys.modules if name.startswith(("lightly.api", "lightly.openapi"))]


def test_only_training_patients_reach_the_pretraining(project, slide, another_slide, pretrain, monkeypatch):
    # The widths tell the slides apart.
    held = [
        another_slide(split, split, fingerprint=split, width=slide.width + more)
        for more, split in enumerate(["validation", "test"], 1)
    ]
    drawn_from, real = set(), byol.pretrain

    def watched(start, folder, draw, *others, **options):
        drawn_from.update(source.width for source in draw.__self__.sources)
        real(start, folder, draw, *others, **options)

    monkeypatch.setattr(byol, "pretrain", watched)
    version = pretrain()
    assert drawn_from == {slide.width}
    assert not learned_from(version, [held[1].case.patient_id])
    assert version.scores["test"]["details"].keys() == {"before", "after"}
    assert waiting_version(slide) is None
    assert unpredicted_slides(version) == []


def test_pretraining_leaves_enough_undiagnosed_patients_to_fill_each_class_later(project, slide):
    for number in range(40):
        patient = project.patients.create(pk=UUID(int=number), code=str(number))
        case = project.cases.create(name=str(number), patient=patient)
        copy = project.slides.create(case=case, width=9, height=9, bounds=[], mpp_x=1, mpp_y=1, ready=True)
        copy.slices.create(number=1, geometry={})
    slide.slices.all().delete()
    patients = project.patients.exclude(pk=slide.case.patient_id)
    for _ in range(2):
        place(list(patients.filter(cases__slides__in=divide_slides(project)[0])))
        assert Counter(patients.values_list("split", flat=True)) == {"train": 20, "": 20}

    for name, among in [("Melanoma in situ", range(10)), ("Basal cell carcinoma", range(10, 40))]:
        project.cases.filter(name__in=map(str, among)).update(diagnosis=project.diagnoses.get(name=name))
    place_patients(patients)
    rare = patients.filter(cases__diagnosis__name="Melanoma in situ")
    assert Counter(rare.values_list("split", flat=True)) == {"train": 6, "validation": 2, "test": 2}
    assert Counter(patients.values_list("split", flat=True)) == {"train": 24, "validation": 8, "test": 8}


def test_another_model_starts_from_it_and_predicts_and_travels_without_it(
    project, slide, mark, pretrain, admin, tmp_path
):
    own, address = pretrain(), f"/api/projects/{project.pk}/train/"
    mark(slide)
    assert 'value="version:1"' in admin.get(f"/projects/{project.pk}/models/?kind=live").text
    for wrong in ("version:2", str(tmp_path), "hf-hub:timm/resnet18.a1_in1k"):
        reply = admin.post(address, {"kind": "live", "encoder": wrong}, content_type="application/json")
        assert (reply.status_code, "standard, version:1" in reply.text) == (400, True)
    job = admin.post(
        address, {"kind": "live", "encoder": "version:1"}, content_type="application/json"
    ).json()
    version = project.model_versions.get(pk=wait(project.jobs.get(pk=job["id"]))["id"])
    assert (version.settings["encoder"], version.upstream) == ("version:1", [str(own.pk)])
    weights = [(each.folder / "model.safetensors").read_bytes() for each in (own, version)]
    assert weights[0] == weights[1]
    assert choose_settings(project, KINDS["live"])["encoder"] == "version:1"
    assert choose_settings(project, KINDS["live"], encoder="standard")["encoder"] == own.settings["encoder"]

    shutil.rmtree(own.folder)
    export_version(version, file := io.BytesIO())
    result = wait(start_prediction(slide, "live", version=import_version(project, file)))
    KINDS["live"].export(Prediction.named(result["prediction"]), tmp_path / "mask.png")
    assert (tmp_path / "mask.png").stat().st_size


@pytest.mark.parametrize("name", ["version:1", "version:", "version:one"])
def test_an_encoder_that_the_project_lacks_is_refused(project, name):
    with pytest.raises(UserError, match="version"):
        choose_settings(project, KINDS["live"], encoder=name)


def test_segmentation_and_diagnosis_both_build_on_it(project, slide, another_slide, mark, pretrain, train):
    own = pretrain()
    layers = train(encoder="version:1", slide=mark(slide))
    assert layers.upstream == [str(own.pk)] and layers.predictions.count() == 1
    set_class(slide, "I"), set_class(another_slide("deep", "train"), "V")
    job = start_training(project, "diagnosis", steps=2, encoder="version:1", choices={"masks": ["EP"]})
    assert wait(job)["upstream"] == [str(layers.pk), str(own.pk)]
