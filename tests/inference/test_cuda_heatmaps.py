from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from inference.kinds.encoder.byol import RECIPES, pretrain
from inference.kinds.encoder.crops import TissueCrops
from inference.kinds.encoder.matching import views_matched
from inference.kinds.tumour.classifier import load_classifier
from inference.kinds.tumour.fitting import Fit
from inference.kinds.tumour.mapping import map_slide, painter_of
from inference.kinds.tumour.scoring import score
from tests.inference.fakes import ignore, tiny_encoder
from tests.inference.tumours import cohort

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_a_resnet_50_is_pretrained_on_the_gpu(tmp_path):
    start, losses = Path(tiny_encoder(tmp_path / "start", "resnet50")), []
    draw = TissueCrops([each.source for each in cohort(2)], [1, 1]).draw

    def plot(name, step, value):
        if name == "Loss":
            losses.append(value)

    torch.cuda.reset_peak_memory_stats()
    recipe = replace(RECIPES["cuda"], batch=32)
    pretrain(
        start, tmp_path, draw, recipe, steps=20, seed=0, checkpoints=tmp_path, progress=ignore, plot=plot
    )
    assert torch.cuda.max_memory_allocated() > 1e9
    assert np.mean(losses[-5:]) < losses[0]
    before, after = (load_file(each / "model.safetensors")["conv1.weight"] for each in (start, tmp_path))
    assert not torch.equal(before, after)
    assert all(0 <= share < 1 for share in views_matched(tmp_path, draw, ignore))


def test_a_tumour_model_trained_on_the_gpu_maps_the_same_there_and_on_the_cpu(tmp_path):
    encoder, folder = Path(tiny_encoder(tmp_path / "encoder", "resnet18")), tmp_path / "model"
    torch.cuda.reset_peak_memory_stats()
    Fit(cohort(4), tmp_path, 20, 0, lambda *point: None, ignore).run(encoder, folder, ignore)
    assert torch.cuda.max_memory_allocated() > 50e6
    details, _ = score(folder, cohort(2), ignore)
    assert details["patches"]["f_score"] == details["slides"]["f_score"] == 1

    source = cohort(2)[1].source
    on_gpu, on_cpu = (
        map_slide(painter_of(load_classifier(folder), [source], device=torch.device(name)), source, ignore)
        for name in ("cuda", "cpu")
    )
    assert np.abs(on_gpu - on_cpu).max() < 0.05
