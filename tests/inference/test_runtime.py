import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from inference.compiling import WEIGHT_LIMIT, round_kernels
from inference.runtime import fast_runner, same_classes

CPU = torch.device("cpu")
IMAGES = list(np.random.default_rng(0).integers(0, 256, (8, 32, 32, 3), np.uint8))
OTHER_SIZE = np.random.default_rng(1).integers(0, 256, (3, 48, 80, 3), np.uint8)


class Residual(nn.Module):
    """Its channels differ 30-fold in strength, which int8 cannot follow until they are evened out."""

    def __init__(self, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.stem, self.inner, self.head = (
            nn.Conv2d(3, 8, 3),
            nn.Conv2d(8, 8, 3, padding=1),
            nn.Conv2d(8, 4, 1),
        )
        strength = torch.logspace(0, 1.5, 8)
        with torch.no_grad():
            for writer in (self.stem, self.inner):
                writer.weight *= strength[:, None, None, None]
                writer.bias *= strength
            for reader in (self.inner, self.head):
                reader.weight /= strength[:, None, None]

    def forward(self, images):
        stem = self.stem(images).relu()
        return self.head((stem + self.inner(stem)).relu())


def error_of(runner, network, images=OTHER_SIZE):
    exact = network(torch.tensor(images).permute(0, 3, 1, 2) / 255).detach().numpy()
    return np.linalg.norm(runner(images)[0] - exact) / np.linalg.norm(exact)


def test_int8_is_used_where_it_agrees_and_serves_any_size():
    runner = fast_runner(network := Residual(), IMAGES, device=CPU)
    assert runner.engine == "int8"
    assert 0 < error_of(runner, network) < 0.02


def test_float32_takes_over_where_int8_disagrees(tmp_path):
    def closely(exact, quick):
        return np.allclose(exact, quick, atol=1e-4)

    runner = fast_runner(network := Residual(), IMAGES, agree=closely, cache=tmp_path, device=CPU)
    assert runner.engine == "float32"
    assert error_of(runner, network) < 1e-4
    assert not list(tmp_path.iterdir())


def test_the_cache_is_reused_made_again_when_damaged_and_not_shared_between_weights(tmp_path, monkeypatch):
    fast_runner(Residual(), IMAGES, cache=tmp_path, device=CPU)
    [stored] = tmp_path.iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(torch.onnx, "export")
        assert fast_runner(Residual(), IMAGES, cache=tmp_path, device=CPU).engine == "int8"
    stored.write_bytes(b"cut short")
    assert fast_runner(Residual(), IMAGES, cache=tmp_path, device=CPU).engine == "int8"
    assert stored.read_bytes() != b"cut short"
    fast_runner(Residual(seed=1), IMAGES, agree=lambda *both: True, cache=tmp_path, device=CPU)
    assert len(list(tmp_path.iterdir())) == 2


class FrozenSize(Residual):
    def forward(self, images):
        return functional.interpolate(super().forward(images), size=[int(side) for side in images.shape[2:]])


class Unexportable(Residual):
    def forward(self, images):
        return torch.fft.fft(super().forward(images).float()).abs()


@pytest.mark.parametrize("kind", [FrozenSize, Unexportable])
def test_a_network_that_does_not_trace_stays_in_torch(kind):
    runner = fast_runner(network := kind(), IMAGES, device=CPU)
    assert runner.engine == "torch"
    assert error_of(runner, network) < 0.02


def test_classes_agree_unless_a_clear_case_changes_even_of_a_rare_class():
    exact = np.zeros((1, 3, 1000), np.float32)
    exact[0, 0], exact[0, 1, :400], exact[0, 2, :10] = 8, 16, 24
    exact[0, 1, 500:510] = 7.99
    ties_flip, rare_class_lost = exact.copy(), exact.copy()
    ties_flip[0, 1, 500:510] = 8.01
    rare_class_lost[0, 2, :10] = 15
    assert same_classes(exact, ties_flip)
    assert not same_classes(exact, rare_class_lost)
    assert not same_classes(exact[..., :8], exact[..., :8] * 1.05)


def test_rounded_weights_cannot_overflow_avx2_and_each_kernel_keeps_its_sum():
    weights = np.random.default_rng(0).normal(size=(16, 8, 3, 3)).astype(np.float32)
    step = np.abs(weights).max(axis=(1, 2, 3), keepdims=True) / WEIGHT_LIMIT
    steps = round_kernels(weights) / step
    assert np.allclose(steps, steps.round(), atol=1e-3)
    assert 2 * 255 * np.abs(steps).max() < 2**15
    assert np.abs((steps - weights / step).sum(axis=(2, 3))).max() <= 0.501
