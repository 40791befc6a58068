import io
import json
from uuid import uuid4

import numpy as np
import pytest
import shapely
from PIL import Image

from annotations.labels import label_named
from annotations.models import Label, Shape
from annotations.operations import add_in_bulk
from inference.catalogue import KINDS
from inference.choosing import choose_settings
from inference.exchanging import export_version, import_version
from inference.kinds.tumour import classifier, forest
from inference.kinds.tumour.references import references
from inference.models import Prediction
from inference.overlays import overlays_of
from inference.predicting import start_prediction
from inference.training import start_training
from workspace.errors import UserError
from workspace.jobs import wait

KIND = KINDS["tumour"]
NEVUS, MELANOMA = "Melanocytic nevus", "Melanoma in situ"


@pytest.fixture
def case(project, another_slide, encoder, monkeypatch):
    """The image at a finer scale, which leaves it a few patches."""
    monkeypatch.setenv("SKINAPP_ENCODER", encoder)
    monkeypatch.setattr(classifier, "BATCH", {"cpu": 4, "cuda": 4})
    monkeypatch.setattr(forest, "TREES", 10)

    def add(diagnosis, label=None, split="train"):
        name = uuid4().hex
        slide = another_slide(name, split, fingerprint=name, mpp_x=0.25, mpp_y=0.25)
        slide.case.diagnosis = project.diagnoses.filter(name=diagnosis).first()
        slide.case.save()
        if label:
            geometry = shapely.geometry.mapping(slide.slices.first().outline)
            marked = label_named(project, label, Label.Kind.AREA)
            add_in_bulk(slide, None, [Shape(uid=uuid4(), label=marked, geometry=geometry)])
        return slide

    return add


def train(project):
    return project.model_versions.get(pk=wait(start_training(project, "tumour", steps=1))["id"])


def exported(version, slide, path):
    KIND.export(
        Prediction.named(wait(start_prediction(slide, "tumour", version=version))["prediction"]), path
    )
    return json.loads(path.with_suffix(".json").read_text())


def test_a_slide_counts_only_where_its_outlines_or_diagnosis_leave_no_doubt(project, case):
    expected = {
        case(NEVUS, "Epidermal nest"): "benign",
        case(MELANOMA): "tumour",
        case(None, "Dermal melanoma nest"): "tumour",
        case("Basal cell carcinoma", "Tumor"): "tumour",
    }
    for doubtful in [
        ("Basal cell carcinoma",),
        ("Dysplastic nevus, severe atypia",),
        (None, "Epidermal nest"),
    ]:
        case(*doubtful)
    contradicted, outlined, other_block = case(NEVUS, "Tumor"), case(MELANOMA, "Epidermal nest"), case(None)
    other_block.case = outlined.case
    other_block.save()
    expected[outlined] = "tumour"
    assert references(project) == ({slide.pk: name for slide, name in expected.items()}, {contradicted.pk})
    assert all(KIND.freeze(slide).classes == {name} for slide, name in expected.items())


def test_one_outline_and_one_nevus_give_a_heatmap_but_no_call(project, case, tmp_path):
    slide = case(None, "Tumour")
    with pytest.raises(UserError, match="No slide that trains is benign"):
        train(project)
    case(NEVUS)
    version = train(project)
    assert "no call for the slide" in version.notes[0]
    assert exported(version, slide, tmp_path / "heat.png")["class"] is None
    assert [layer["title"] for layer in overlays_of(slide)[0]["layers"]] == ["Probability of tumour"]


def test_after_pretraining_the_report_compares_and_the_model_travels_with_its_forest(
    project, case, pretrain, admin, tmp_path
):
    for split in ("train", "train", "test"):
        case(NEVUS, split=split)
        slide = case(MELANOMA, "Tumour", split)
    own = pretrain()
    version = train(project)
    assert version.upstream == [str(own.pk)]
    details = version.scores["test"]["details"]
    assert [(row["unit"], row["pretraining"]) for row in details["comparison"]] == [
        (unit, pretraining) for unit in ("slides", "patches") for pretraining in ("With", "Without")
    ]
    assert (details["slides"]["count"], details["patches"]["patients"]) == (2, 2)
    assert "With and without pretraining" in admin.get(f"/models/{version.pk}/").text

    here = exported(version, slide, tmp_path / "heat.png")
    assert here["probabilities"][here["class"]] >= 0.5
    assert (len(here["features"]), here["synthetic"]) == (31, True)
    values = np.unique(Image.open(tmp_path / "heat.png"))
    assert len(values) > 1
    assert set(map(str, values)) <= here["heatmap_values"].keys()
    export_version(version, file := io.BytesIO())
    assert exported(import_version(project, file), slide, tmp_path / "heat.png") == here | {"version": 2}

    version.settings["encoder"] = "resnet18.a1_in1k"
    version.save()
    assert choose_settings(project, KIND)["encoder"] != "version:1", "it was turned down once"
