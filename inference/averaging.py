"""The best checkpoints of a fit, whose mean is steadier than any one of them."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from inference.checkpoints import storable


class BestCheckpoints:
    """They lie in a folder, so a fit that resumes ends with the same ones as an unbroken fit."""

    def __init__(self, folder: Path, count: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._count = folder, count

    def offer(self, step: int, loss: float, network: nn.Module) -> None:
        draft = self._folder / "draft"
        save_file(storable(network), draft)
        for repeated in self._folder.glob(f"{step} *"):
            repeated.unlink()
        draft.replace(self._folder / f"{step} {loss}.safetensors")
        for beaten in self._ranked()[self._count :]:
            beaten.unlink()

    def average(self) -> dict[str, Tensor]:
        kept = [load_file(each) for each in self._ranked()]
        return {name: torch.stack([each[name] for each in kept]).mean(dim=0) for name in kept[0]}

    def _ranked(self) -> list[Path]:
        def rank(path: Path) -> tuple[float, int]:
            step, loss = path.stem.split()
            return float(loss), -int(step)

        return sorted(self._folder.glob("*.safetensors"), key=rank)
