import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
import torch
from safetensors.torch import load_file

from annotations.overlaps import Mark
from inference import encoders
from inference.encoders import Encoder, fetch_encoder
from inference.kinds.segmentation.cascade import WEIGHTS, load_painter
from inference.kinds.segmentation.fitting import marked_loss
from inference.kinds.segmentation.regions import MarkedSlide
from inference.kinds.segmentation.scoring import Scoring
from inference.masks import UNSWEPT
from inference.painting import paint_slide
from inference.sweep import Painter
from tests.inference.fakes import (
    BANDS,
    band_at,
    banded_slide,
    certain,
    fit,
    ignore,
    read_mask,
    small_batches,
    tiny_encoder,
)
from workspace.errors import UserError


@pytest.fixture(scope="module", autouse=True)
def cheap_steps():
    with small_batches():
        yield


@pytest.fixture(scope="module")
def painter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    torch.manual_seed(0)
    encoder = tiny_encoder(folder / "encoder")
    fit([banded_slide()], BANDS, folder, encoder=encoder, steps=40, seed=0, progress=ignore)
    # Prediction must need nothing but the model's own folder.
    shutil.rmtree(encoder)
    return load_painter(folder)


def test_a_few_dabs_teach_the_layers_of_a_wider_slide(painter, tmp_path):
    paint_slide(painter, banded_slide(width=2600).source, 1, tmp_path, ignore)
    mask = read_mask(tmp_path / "mask.tif")
    assert np.mean(mask == band_at(np.arange(150) * 8 + 4)[:, None] + 1) > 0.9
    # The picture is the same along x, so the edge of a tile, at 256, must not show.
    assert np.mean(mask[:, 248:256] == mask[:, 256:264]) > 0.99
    assert np.mean(mask[:, 224:288] == mask[:, 96:160]) > 0.995


def test_a_model_without_a_background_class_leaves_glass_unswept(painter, tmp_path):
    paint_slide(painter, banded_slide().source, UNSWEPT, tmp_path, ignore)
    mask = read_mask(tmp_path / "mask.tif")
    assert not mask[:50].any()
    assert mask[50:].all()


def test_dice_counts_marked_pixels_only_and_an_unlearned_label_scores_zero():
    always_pink = Painter(certain(lambda image: np.full_like(image[::4, ::4, 0], 3), 3), 1, 4, 64)
    marks = [Mark("pink", shapely.box(0, 800, 240, 880)), Mark("nest", shapely.box(400, 800, 480, 880))]
    dice = (
        Scoring(BANDS, [MarkedSlide(banded_slide().source, marks)]).run(always_pink, 1, ignore).on_marks.dice
    )
    assert dice == {"pink": pytest.approx(2 * 300 / (300 + 400)), "nest": 0}


def test_unmarked_pixels_get_no_gradient_and_each_class_weighs_the_same():
    targets = torch.tensor([[[0, 1, 2, 2, 2]]], dtype=torch.uint8)
    scores = torch.zeros(1, 2, 1, 5, requires_grad=True)
    marked_loss(scores, targets).backward()
    pull = scores.grad.abs().sum(dim=1).ravel()
    assert pull[0] == 0
    assert pull[1] > 0
    assert torch.isclose(pull[1], pull[2:].sum())
    [by_pixel] = torch.autograd.grad(marked_loss(scores, targets, balanced=False), scores)
    assert torch.isclose(by_pixel[0, 0, 0, 1], -by_pixel[0, 0, 0, 2])


@pytest.mark.skipif(torch.cuda.is_available(), reason="GPU kernels add in no fixed order")
def test_the_seed_decides_the_weights(tmp_path):
    encoder = tiny_encoder(tmp_path / "encoder")

    def head(seed):
        fit([banded_slide()], BANDS, tmp_path, encoder=encoder, steps=2, seed=seed, progress=ignore)
        return load_file(tmp_path / WEIGHTS)["head.weight"].clone()

    first = head(5)
    assert torch.equal(first, head(5))
    assert not torch.equal(first, head(6))


def test_a_transformer_with_a_fixed_input_size_trains_and_sweeps(tmp_path):
    slide, encoder = banded_slide(width=1000), tiny_encoder(tmp_path / "encoder", "test_vit")
    fit([slide], BANDS, tmp_path, encoder=encoder, steps=1, seed=0, progress=ignore)
    paint_slide(load_painter(tmp_path), slide.source, 1, tmp_path, ignore)
    assert read_mask(tmp_path / "mask.tif").all()


def test_an_encoder_starts_from_its_stored_weights(tmp_path):
    folder = fetch_encoder(tiny_encoder(tmp_path))
    stored = load_file(folder / encoders.WEIGHTS)["layer1.0.conv1.weight"]
    assert torch.equal(Encoder(folder, pretrained=True).body.state_dict()["layer1.0.conv1.weight"], stored)


def test_a_failed_download_is_an_error_that_says_what_to_do(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no route")

    monkeypatch.setattr(encoders, "hf_hub_download", offline)
    with pytest.raises(UserError, match=r"could not be downloaded.*SKINAPP_ENCODER"):
        fetch_encoder("resnet18.a1_in1k")


@pytest.mark.parametrize("name", ["no_such_network", "resnet18.no_such_tag", "/no/such/folder"])
def test_an_unknown_encoder_is_refused(name):
    with pytest.raises(UserError, match="not a pretrained encoder"):
        fetch_encoder(name)


def test_a_folder_with_pickled_weights_is_refused(tmp_path):
    tiny_encoder(tmp_path)
    (tmp_path / encoders.WEIGHTS).rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match=r"must hold config\.json and model\.safetensors"):
        fetch_encoder(str(tmp_path))


def test_the_learning_code_imports_without_django_or_pyvips():
    script = (
        "import sys; sys.modules['django'] = sys.modules['pyvips'] = None\nimport tests.inference.test_cuda"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 0
