from uuid import uuid4

import pytest
import shapely

from tests.inference.fakes import tiny_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def mark(synthetic, encoder, monkeypatch):
    """`mark(slide, "EP", "DE")` paints a few strokes of each label, and trainings use the tiny encoder."""
    from annotations.models import Shape
    from annotations.operations import add_in_bulk

    monkeypatch.setenv("SKINAPP_ENCODER", encoder)
    strokes = synthetic.truth.sparse_marks(seed=0, per_label=2)

    def paint(slide, *codes):
        labels = {label.code: label for label in slide.project.labels.all()}
        shapes = [
            Shape(uid=uuid4(), label=labels[code], geometry=shapely.geometry.mapping(stroke))
            for code, stroke in strokes
            if code in (codes or ("BG", "EP", "DE"))
        ]
        add_in_bulk(slide, None, shapes)
        return slide

    return paint


@pytest.fixture
def another_slide(slide):
    """The same image as another patient's slide, with these fields changed."""

    def add(name, split="", **fields):
        project = slide.project
        copy = project.slides.get(pk=slide.pk)
        copy.pk, copy._state.adding, copy.name = uuid4(), True, name
        copy.case = project.cases.create(name=name, patient=project.patients.create(code=name, split=split))
        vars(copy).update({"fingerprint": name} | fields)
        copy.save()
        for piece in slide.slices.all():
            copy.slices.create(number=piece.number, geometry=piece.geometry)
        return copy

    return add


@pytest.fixture
def train(project):
    """Run a training of two steps here, and return its version."""
    from inference.training import start_training
    from workspace.jobs import wait

    def run(**options):
        result = wait(start_training(project, "segmentation", **{"steps": 2, **options}))
        return project.model_versions.get(pk=result["id"])

    return run


@pytest.fixture
def toy(monkeypatch):
    """Takes the place of segmentation, with the same examples and no network."""
    from inference.catalogue import KINDS
    from tests.inference.toy.kind import Toy

    monkeypatch.setitem(KINDS, "segmentation", Toy())
    return KINDS["segmentation"]


@pytest.fixture
def admin(cast, as_user):
    return as_user(cast.admin)


@pytest.fixture
def pretrain(project, encoder, monkeypatch):
    """Pretrain the tiny encoder for two small steps, and return its version."""
    from inference.kinds.encoder import byol, matching
    from inference.training import start_training
    from workspace.jobs import wait

    monkeypatch.setenv("SKINAPP_ENCODER", encoder)
    monkeypatch.setattr(byol, "RECIPES", dict.fromkeys(byol.RECIPES, byol.Recipe("", 32, 4, 16)))
    monkeypatch.setattr(matching, "BATCHES", 1)
    monkeypatch.setattr(matching, "SIDE", 32)
    return lambda: project.model_versions.get(pk=wait(start_training(project, "encoder", steps=2))["id"])
