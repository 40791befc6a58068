import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import timm
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from scipy.special import softmax

from inference.averaging import BestCheckpoints
from inference.checkpoints import storable
from inference.features import FeatureStore
from inference.heatmaps import STEPS
from inference.kinds.diagnosis import calibration, masking
from inference.kinds.diagnosis.classes import class_of, most_severe
from inference.kinds.diagnosis.diagnosing import Diagnoser
from inference.kinds.diagnosis.encoding import PatchEncoder
from inference.kinds.diagnosis.extracting import Extractor
from inference.kinds.diagnosis.findings import read_finding
from inference.kinds.diagnosis.fitting import variants
from inference.kinds.diagnosis.networks import ARCHITECTURES, Bags
from inference.kinds.diagnosis.patches import SCALES, Piece, lay_out
from inference.kinds.diagnosis.soft_labels import soft_labels
from inference.kinds.diagnosis.stored import NETWORK, Design, Stored, take_in
from inference.kinds.segmentation import cascade
from inference.kinds.segmentation.network import build
from inference.learning import warm_then_step
from inference.masks import MaskFile
from inference.sweep import Painter
from tests.inference.diagnosed import CLASSES, LESION_BOX, diagnosed_slide, fit_diagnosis
from tests.inference.fakes import certain, fake_source, ignore
from workspace.errors import UserError

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return FeatureStore(tmp_path_factory.mktemp("features"), 2**30)


def test_a_case_takes_its_most_severe_slice_however_sure_the_others_are():
    assert most_severe([[0.99, 0.01, 0], [0.3, 0.3, 0.4], [0, 1, 0]]) == 1
    assert most_severe([[0.1, 0.9, 0], [0, 0.6, 0.4]]) == 1


def test_the_numerals_of_the_two_schemes_are_not_confused():
    assert [class_of(each, "") for each in ("I", "II", "III", "IV", "V")] == [
        "MMD",
        "MMD",
        "MIS",
        "T1a",
        "T1b",
    ]
    assert [class_of("", each) for each in ("", "0", "I", "II")] == [None, None, "MMD", None]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(0, 9000), st.floats(2, 4000), st.floats(0.2, 2), st.sampled_from(SCALES))
def test_patches_have_their_stated_size_cover_the_slice_and_are_each_read_once(x, radius, mpp, scale):
    outline = shapely.Point(x, 5000).buffer(radius)
    layout = lay_out(Piece("", 1, fake_source(None, 1, 1, (mpp, 0.5)), outline), scale)
    boxes = [shapely.box(*layout.box(index)) for index in range(len(layout.cells))]
    assert layout.size * (mpp, 0.5) == pytest.approx([2560 / float(scale)] * 2)
    assert boxes and all(each.intersects(outline) for each in boxes)
    assert (outline - shapely.union_all(boxes)).area <= max(0.1 * outline.area, 0.2 * boxes[0].area)
    read = [(left + n * layout.size[0], top) for left, top, count in layout.runs() for n in range(count)]
    assert np.allclose(read, [each.bounds[:2] for each in boxes])


def test_masks_change_the_features_and_empty_ones_leave_the_pretrained_features(encoder):
    images, nothing = torch.rand(1, 3, 64, 64), torch.zeros(1, 1, 64, 64)
    pretrained = timm.create_model(f"local-dir:{encoder}", pretrained=True, num_classes=0).eval()
    widened = PatchEncoder(Path(encoder), ["EPN", "DMN-M"]).eval()
    empty, first, second = (
        widened(torch.cat([images, nothing + a, nothing + b], dim=1)) for a, b in [(0, 0), (1, 0), (0, 1)]
    )
    assert torch.allclose(empty, pretrained((images - widened.mean[:3]) / widened.std[:3]), atol=1e-5)
    for one, other in [(empty, first), (empty, second), (first, second)]:
        assert (one - other).norm() > 0.01 * empty.norm()


def test_a_mask_reaches_only_the_patches_under_it_and_is_swept_once(tmp_path, encoder, monkeypatch):
    painted = []

    def find_lesion(image):
        painted.append(image)
        return 1 + (image[2::4, 2::4, 0] < 150)

    monkeypatch.setattr(masking, "load_painter", lambda *_, **__: Painter(certain(find_lesion, 2), 1, 4, 64))
    take_in(tmp_path, Path(encoder), Path(encoder))
    store, piece = FeatureStore(tmp_path / "store", 2**30), diagnosed_slide("a", "MIS").pieces[1]
    plain, nests = (
        Extractor(tmp_path, masks, store, CPU).features(piece, "7.5") for masks in ({}, {"EPN": [2]})
    )
    changes = np.linalg.norm(np.float32(nests) - plain, axis=1)
    assert changes[2] > 20 * changes[:2].max()
    sweeps = len(painted)
    other = Extractor(tmp_path, {"EPN": [1]}, store, CPU).features(piece, "7.5")
    assert len(painted) == sweeps and not np.allclose(other, nests)


def test_cached_features_last_until_the_slice_or_the_scale_is_corrected(tmp_path, encoder):
    take_in(tmp_path, Path(encoder), None)
    store, piece = FeatureStore(tmp_path / "store", 2**30), diagnosed_slide("a", "MIS").pieces[0]

    def is_read(piece):
        with piece.source.open() as reader:
            before = reader.pixels_read
            Extractor(tmp_path, {}, store, CPU).prepare([piece], ["7.5"], ignore)
            return reader.pixels_read > before

    assert is_read(piece) and not is_read(replace(piece, number=7))
    assert is_read(replace(piece, outline=shapely.box(0, 0, 200, 200)))
    assert is_read(replace(piece, source=replace(piece.source, mpp=(1, 1))))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_padding_changes_no_answer_and_attention_sums_to_one(architecture):
    torch.manual_seed(0)
    network = ARCHITECTURES[architecture](8, 2, 4).eval()
    padded = Bags(torch.randn(1, 9, 8), torch.randn(1, 9, 2), torch.arange(9)[None] < 5)
    bare = Bags(*(each[:, :5] for each in padded))
    assert torch.allclose(network([padded, padded]), network([bare, bare]), atol=1e-5)
    assert network.attention(1, bare).sum().item() == pytest.approx(1)
    moved = bare._replace(places=bare.places.flip(1))
    assert torch.allclose(network([bare, bare]), network([bare, moved])) == (architecture == "mil")


def test_a_slice_without_the_roi_is_labelled_by_what_it_resembles_and_never_above_its_case():
    looks_like = np.array([0, 0, 1, 1, 2, 2, 0, 2, 2])
    means = np.float32(5 + np.eye(3)[looks_like])
    labels = soft_labels(means, np.array([0, 0, 1, 1, 2, 2, 2, 2, 1]), np.arange(9) < 6, 3)
    assert (labels[:6] == np.eye(3)[looks_like[:6]]).all()
    assert labels[6, 0] > 0.8 and labels[7, 2] > 0.8
    assert labels[8] == pytest.approx([0.5, 0.5, 0], abs=0.01)


def test_calibration_undoes_overconfidence_and_claims_no_certainty_from_few_cases():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (3000, 4))
    classes = np.array([rng.choice(4, p=row) for row in softmax(logits, axis=1)])
    assert calibration.best_temperature(3 * logits, classes) == pytest.approx(3, rel=0.1)
    perfect = 30 * np.eye(4)
    assert softmax(perfect / calibration.best_temperature(perfect, np.arange(4)), axis=1).max() < 0.9


def test_the_limits_of_uncertainty_follow_the_validation_cases():
    rows = np.array([[0.95, 0.05]] * 5 + [[0.72, 0.28]] * 2)
    assert calibration.close_margin(rows, np.zeros(7, int)) == calibration.LEAST_MARGIN
    assert calibration.close_margin(rows, np.array([0] * 5 + [1] * 2)) == pytest.approx(0.45)
    assert calibration.strange_limit(list(range(1, 40)), [99]) == 38
    assert calibration.strange_limit([1, 2], [3]) == 3


def test_the_rate_warms_up_and_then_halves_twice():
    assert [warm_then_step(each) for each in (0, 0.1, 0.4, 0.6, 0.9)] == pytest.approx([0.1, 1, 1, 0.5, 0.25])


def test_the_best_checkpoints_are_averaged_and_a_repeated_step_counts_once(tmp_path):
    best, network = BestCheckpoints(tmp_path, 2), torch.nn.Linear(1, 1)
    for step, loss in [(1, 0.9), (2, 1e-7), (3, 0.8), (4, 0.3), (2, 2e-7), (5, 0.4)]:
        torch.nn.init.constant_(network.bias, step)
        best.offer(step, loss, network)
    assert best.average()["bias"].item() == 3


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_model_diagnoses_new_slides_and_points_at_the_lesion(tmp_path, encoder, store, architecture):
    fit_diagnosis(tmp_path / "model", encoder, store=store, architecture=architecture)
    diagnoser, findings = Diagnoser(tmp_path / "model", store), {}
    for name, reference, tint in [*((each, each, 0) for each in CLASSES), ("strange", "MMD", -120)]:
        (tmp_path / name).mkdir()
        diagnoser.diagnose(diagnosed_slide(name, reference, tint).pieces, tmp_path / name, ignore)
        findings[name] = read_finding(tmp_path / name)
    assert [findings[each].predicted for each in CLASSES] == CLASSES
    assert [each.unlike_training for each in findings.values()] == [False, False, False, True]
    invasive = findings["T1b"]
    assert [np.argmax(each["probabilities"]) for each in invasive.slices] == [0, 2]
    assert invasive.calibrated and not invasive.close_call
    assert invasive.regions[0]["box"] == pytest.approx(LESION_BOX)
    assert np.linalg.norm(invasive.embedding) == pytest.approx(1)
    heat = MaskFile(tmp_path / "T1b" / "evidence.tif").sample(np.array([100.0, 640]), np.array([278.0, 400]))
    assert heat.tolist() == [[0, 0], [1, STEPS + 1]]
    assert findings["strange"].uncertain


def test_an_interrupted_fit_ends_with_the_weights_of_an_unbroken_one(tmp_path, encoder, store):
    def crash(done):
        if done > 0.8:
            raise KeyboardInterrupt

    options = {"store": store, "architecture": "mil", "steps": 12}
    with pytest.raises(KeyboardInterrupt):
        fit_diagnosis(tmp_path / "broken", encoder, progress=crash, **options)
    for name in ("broken", "whole"):
        fit_diagnosis(tmp_path / name, encoder, **options)
    assert (tmp_path / "broken" / NETWORK).read_bytes() == (tmp_path / "whole" / NETWORK).read_bytes()


def test_validation_chooses_among_scales_and_masks(tmp_path, encoder, store):
    design = Design(CLASSES, "mil", ["7.5", "10"], {})
    assert len(variants(replace(design, masks={"EP": [1]}))) == 6
    _, ranked = fit_diagnosis(tmp_path / "model", encoder, store=store, designs=variants(design), steps=4)
    assert sorted(each.scales for each, _ in ranked) == [["10"], ["7.5"], ["7.5", "10"]]
    assert Stored.load(tmp_path / "model").design == min(ranked, key=lambda each: each[1])[0]


def test_a_cache_that_cannot_hold_the_features_is_refused_before_any_are_computed(tmp_path, encoder):
    with pytest.raises(UserError, match="SKINAPP_FEATURE_CACHE_GB set to 1 or more"):
        fit_diagnosis(tmp_path / "model", encoder, store=FeatureStore(tmp_path / "store", 1000))
    assert not (tmp_path / "store").exists()


def test_masks_neither_use_nor_leave_a_graph_that_was_tuned_to_other_slides(tmp_path, encoder, monkeypatch):
    caches, segmentation = [], shutil.copytree(encoder, tmp_path / "source")
    stage = cascade.Stored("layers", None, [0, 1])
    cascade.write_stages(segmentation, 2, [stage])
    save_file(storable(build(stage.role, segmentation, 2, pretrained=False)), segmentation / stage.weights)
    monkeypatch.setattr(cascade, "fast_runner", lambda *_, cache, **__: caches.append(cache))
    masker = masking.Masker(segmentation, {"EP": [1]}, FeatureStore(tmp_path / "store", 2**30), CPU)
    masker.expect(diagnosed_slide("a", "MIS").pieces)
    assert caches == [None]
