"""Pretrained timm encoders, from Hugging Face or a folder."""

from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from timm.models._hub import load_model_config_from_path
from torch import Tensor, nn
from torch.nn import functional

from workspace.errors import UserError

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
# Transformers are built for one input size. This one divides by every usual patch and window size.
FIXED_INPUT = 224


def fetch_encoder(name: str) -> Path:
    """The folder with the config and weights of a timm name, an `hf-hub:` name or a local folder.

    timm's own download falls back to pickles, so only these two files are asked for.
    """
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not ((folder / CONFIG).is_file() and (folder / WEIGHTS).is_file()):
            raise UserError(f"The encoder folder {name} must hold {CONFIG} and {WEIGHTS}.")
        return folder
    repository, _, revision = _repository(name).partition("@")
    try:
        hf_hub_download(repository, CONFIG, revision=revision or None)
        return Path(hf_hub_download(repository, WEIGHTS, revision=revision or None)).parent
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        raise UserError(
            f"The encoder {name} could not be downloaded from Hugging Face. Check the name and the "
            f"connection, or set SKINAPP_ENCODER to a folder that holds its {CONFIG} and {WEIGHTS}."
        ) from error


def _repository(name: str) -> str:
    if name.startswith("hf-hub:"):
        return name.removeprefix("hf-hub:")
    try:
        config = timm.get_pretrained_cfg(name)
    except RuntimeError:  # A known architecture with an unknown tag.
        config = None
    if config is None or not config.hf_hub_id:
        raise UserError(
            f"{name} is not a pretrained encoder. Give a timm name such as resnet18.a1_in1k, "
            "an hf-hub: name, or a folder."
        )
    return str(config.hf_hub_id)


class Encoder(nn.Module):
    """Turns RGB between 0 and 1 into feature maps, finest first, at a quarter of its size or less."""

    body: Any  # timm has no one type for its feature extractors.
    mean: Tensor
    std: Tensor

    def __init__(self, folder: Path, *, pretrained: bool, coarsest: int | None = None) -> None:
        """Without `pretrained`, the folder needs only the config and the caller loads the weights.

        Layers whose stride is over `coarsest` are left out, and cost nothing.
        """
        super().__init__()
        config, _, _ = load_model_config_from_path(folder)
        self.fixed_size = bool(config.get("fixed_input_size"))
        build: Any = partial(
            timm.create_model,
            f"local-dir:{folder}",
            features_only=True,
            img_size=FIXED_INPUT if self.fixed_size else None,
        )
        self.body = build(pretrained=pretrained)
        layers = self.body.feature_info
        if coarsest and max(layers.reduction()) > coarsest:
            kept = sum(reduction <= coarsest for reduction in layers.reduction())
            self.body = build(pretrained=pretrained, out_indices=layers.out_indices[:kept])
        self.first = sum(reduction < 4 for reduction in self.body.feature_info.reduction())
        self.channels: list[int] = self.body.feature_info.channels()[self.first :]
        self.channels_come_last = getattr(self.body, "output_fmt", None) == "NHWC"
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(self.body.pretrained_cfg[name]).view(1, 3, 1, 1))

    def forward(self, images: Tensor) -> list[Tensor]:
        if self.fixed_size:
            images = functional.interpolate(images, size=FIXED_INPUT, mode="bilinear")
        features: list[Tensor] = self.body((images - self.mean) / self.std)[self.first :]
        return [each.permute(0, 3, 1, 2) for each in features] if self.channels_come_last else features
