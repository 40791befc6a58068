import numpy as np
import pytest
import torch

from inference.features import FeatureStore
from inference.kinds.diagnosis.diagnosing import Diagnoser
from inference.kinds.diagnosis.findings import read_finding
from inference.kinds.segmentation.cascade import load_painter
from inference.kinds.segmentation.scoring import Scoring
from inference.painting import paint_slide
from tests.inference.diagnosed import diagnosed_slide, fit_diagnosis
from tests.inference.fakes import BANDS, banded_slide, fit, ignore, read_mask, tiny_encoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_a_network_trained_on_the_gpu_predicts_the_same_there_and_on_the_cpu(tmp_path):
    slide = banded_slide()
    encoder = tiny_encoder(tmp_path / "encoder", "resnet18")
    torch.cuda.reset_peak_memory_stats()
    fit([slide], BANDS, tmp_path, encoder=encoder, steps=60, seed=0, progress=ignore)
    assert torch.cuda.max_memory_allocated() > 50e6

    on_gpu, on_cpu = load_painter(tmp_path), load_painter(tmp_path, device=torch.device("cpu"))
    assert min(Scoring(BANDS, [slide]).run(on_gpu, 1, ignore).on_marks.dice.values()) > 0.9
    masks = []
    for painter in (on_gpu, on_cpu):
        paint_slide(painter, slide.source, 1, tmp_path, ignore)
        masks.append(read_mask(tmp_path / "mask.tif"))
    assert np.mean(masks[0] == masks[1]) > 0.99


def test_a_diagnosis_model_trained_on_the_gpu_answers_the_same_there_and_on_the_cpu(tmp_path):
    torch.cuda.reset_peak_memory_stats()
    fit_diagnosis(tmp_path / "model", tiny_encoder(tmp_path / "encoder"))
    assert torch.cuda.max_memory_allocated() > 10e6
    findings = []
    for device in ("cuda", "cpu"):
        (out := tmp_path / device).mkdir()
        diagnoser = Diagnoser(tmp_path / "model", FeatureStore(out, 2**30), torch.device(device))
        diagnoser.diagnose(diagnosed_slide("new", "T1b").pieces, out, ignore)
        findings.append(read_finding(out))
    assert [each.predicted for each in findings] == ["T1b", "T1b"]
    assert findings[0].probabilities == pytest.approx(findings[1].probabilities, abs=0.02)
