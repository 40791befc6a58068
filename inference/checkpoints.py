"""The state of a fit in one safetensors file, from which it goes on after a crash."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer


def storable(network: nn.Module) -> dict[str, Tensor]:
    return {name: each.cpu().contiguous() for name, each in network.state_dict().items()}


def save_checkpoint(path: Path, step: int, network: nn.Module, optimiser: Optimizer | None) -> None:
    """`step` counts those that are done. A finished fit has no more need of its optimiser."""
    tensors = {f"network/{name}": each for name, each in storable(network).items()}
    for index, state in (optimiser.state_dict()["state"] if optimiser else {}).items():
        tensors |= {f"optimiser/{index}/{name}": each.cpu().contiguous() for name, each in state.items()}
    draft = path.with_suffix(".draft")
    save_file(tensors | {"step": torch.tensor(step), "random": torch.get_rng_state()}, draft)
    draft.replace(path)


def resume(path: Path, network: nn.Module, optimiser: Optimizer) -> int:
    """Restore both, and return the number of steps done: 0 without a checkpoint."""
    try:
        tensors = load_file(path)
    except (FileNotFoundError, SafetensorError):  # A power cut can leave the file short.
        return 0
    network.load_state_dict(_under("network/", tensors))
    restored = optimiser.state_dict()
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    for index, parameter in enumerate(parameters):
        # A fused optimiser walks memory, so its moments must be laid out like their parameter.
        if state := {
            name: torch.empty_like(parameter).copy_(each) if each.shape == parameter.shape else each.clone()
            for name, each in _under(f"optimiser/{index}/", tensors).items()
        }:
            restored["state"][index] = state
    optimiser.load_state_dict(restored)
    torch.set_rng_state(tensors["random"].clone())
    return int(tensors["step"])


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)}
