"""SAM 2: a window is encoded once, and each click or box on it is then quick."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from torch import Tensor
from torch.nn import functional
from transformers import Sam2Model
from transformers.utils import logging

from inference.assist.prompts import Prompt, likeliest
from inference.assist.vectorising import Flags
from inference.assist.windows import SIDE
from inference.devices import best_device, fast_precision
from inference.sources import Pixels
from workspace.errors import UserError

REPOSITORY = "facebook/sam2.1-hiera-tiny"
FILES = ("config.json", "model.safetensors")
ADVICE = f"set SKINAPP_SAM to a folder that holds the {' and '.join(FILES)} of {REPOSITORY}"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
REMEMBERED_PROMPTS = 8


def load_sam(folder: str | None) -> "Sam":
    """From the folder, or else from Hugging Face."""
    path = Path(folder).expanduser() if folder else _download()
    refusal = UserError(f"The outlining model's files are missing or damaged. An admin can {ADVICE}.")
    if not all((path / name).is_file() for name in FILES):
        raise refusal
    # The files also hold SAM's parts for video, of which transformers would warn.
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        loaded: Any = Sam2Model.from_pretrained(path, use_safetensors=True, output_loading_info=True)
    except (OSError, RuntimeError, ValueError, SafetensorError) as error:
        raise refusal from error
    model, report = loaded
    # transformers fills what a file lacks with random numbers.
    if report["missing_keys"]:
        raise refusal
    return Sam(model)


def _download() -> Path:
    try:
        paths = [hf_hub_download(REPOSITORY, name) for name in FILES]
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        raise UserError(
            "The outlining model could not be downloaded from Hugging Face. "
            f"An admin can check the server's connection, or {ADVICE}."
        ) from error
    return Path(paths[0]).parent


@dataclass
class Encoding:
    """16 MB of features, and the logits of the latest prompts, on which a further click builds."""

    features: list[Tensor]
    logits: LRUCache[Prompt, Tensor] = field(default_factory=lambda: LRUCache(REMEMBERED_PROMPTS))


class Sam:
    def __init__(self, model: Any) -> None:
        self.device = best_device()
        self.model = model.eval().to(self.device)

    @torch.inference_mode()
    def encode(self, pixels: Pixels) -> Encoding:
        image = self._tensor(pixels) / 255
        image = ((image - self._tensor(MEAN)) / self._tensor(STD)).permute(2, 0, 1)[None]
        with fast_precision(self.device):
            features = self.model.get_image_embeddings(image)
        return Encoding([each.float().contiguous() for each in features])

    @torch.inference_mode()
    def mask(self, encoding: Encoding, prompt: Prompt) -> Flags:
        logits = functional.interpolate(self._logits(encoding, prompt), SIDE, mode="bilinear")
        return np.asarray((logits[0, 0] > 0).cpu().numpy())

    def _logits(self, encoding: Encoding, prompt: Prompt) -> Tensor:
        if prompt not in encoding.logits:
            earlier, clicks = prompt.before_last_click(), prompt.clicks
            output = self.model(
                image_embeddings=encoding.features,
                input_points=self._tensor([[[(each.x, each.y) for each in clicks]]]) if clicks else None,
                input_labels=self._tensor([[[each.inside for each in clicks]]]).long() if clicks else None,
                input_boxes=self._tensor([[prompt.box]]) if prompt.box else None,
                input_masks=self._logits(encoding, earlier).clamp(-32, 32) if earlier else None,
                # One click can mean a cell, its nest or its layer, and SAM then rates a mask for each.
                multimask_output=not earlier and not prompt.box,
            )
            offered, ratings = output.pred_masks[0, 0], output.iou_scores[0, 0].tolist()
            chosen = likeliest(list((offered > 0).cpu().numpy()), ratings, prompt)
            encoding.logits[prompt] = offered[chosen][None, None]
        return encoding.logits[prompt]

    def _tensor(self, values: Sequence[object] | Pixels) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)
