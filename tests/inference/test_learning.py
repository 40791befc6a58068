import pytest
import torch
from torch import nn

from inference.learning import descend
from workspace.errors import UserError


def learn(checkpoint, stop_at=None, scale=1):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.Conv2d(4, 1, 3))
    network.to(memory_format=torch.channels_last)
    curve = []

    def progress(done):
        if done == stop_at:
            raise KeyboardInterrupt

    descend(
        network,
        [(network.parameters(), 0.01)],
        lambda step: torch.rand(2, 3, 8, 8, generator=torch.Generator().manual_seed(step)),
        lambda images: network(images).square().mean() * scale,
        steps=8,
        checkpoint=checkpoint,
        progress=progress,
        plot=lambda step, loss: curve.append(step),
    )
    return {name: each.tolist() for name, each in network.state_dict().items()}, curve


def test_an_interrupted_fit_goes_on_to_the_same_weights_and_a_finished_one_is_not_repeated(tmp_path):
    unbroken, _ = learn(tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "broken", stop_at=3 / 8)
    resumed, curve = learn(tmp_path / "broken")
    assert resumed == unbroken
    assert curve[0] > 1
    assert learn(tmp_path / "broken") == (unbroken, [])


def test_a_checkpoint_that_was_cut_short_means_starting_again(tmp_path):
    whole = learn(path := tmp_path / "checkpoint")
    path.write_bytes(path.read_bytes()[:-9])
    assert learn(path) == whole


def test_a_loss_that_is_no_number_ends_the_training(tmp_path):
    with pytest.raises(UserError, match="broke down"):
        learn(tmp_path / "checkpoint", scale=float("nan"))
