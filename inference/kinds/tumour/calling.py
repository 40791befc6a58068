"""From a slide's patches to its call, and from a prediction to files for other programs."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from inference.evidence.slide_calls import SlideCall, read_slide_call, write_slide_call
from inference.heatmaps import STEPS
from inference.kinds.tumour.features import THRESHOLD, features_of, regions_of
from inference.kinds.tumour.forest import Forest
from inference.kinds.tumour.patches import Shares, box_of
from inference.masks import UNSWEPT
from inference.sources import Source

# In the order of a model's classes.
CLASS_NAMES = {"benign": "Benign", "tumour": "Tumour"}
BENIGN, TUMOUR = CLASS_NAMES
FEATURES_FILE = "features.json"
CLOSE = 0.15
REGIONS_SHOWN = 5


def call_slide(forest: Forest | None, probabilities: Shares, source: Source, folder: Path) -> None:
    """A slide with no tissue gets no call, where the forest would say benign."""
    features = features_of(probabilities)
    (folder / FEATURES_FILE).write_text(json.dumps(features))
    if forest and np.isfinite(probabilities).any():
        vote = forest.vote(list(features.values()))
        boxes = [box_of(source, *each.bounds) for each in regions_of(probabilities)[:REGIONS_SHOWN]]
        doubts = ["It is a close call between tumour and benign."] if abs(vote - THRESHOLD) < CLOSE else []
        write_slide_call(folder, SlideCall([1 - vote, vote], int(vote >= THRESHOLD), boxes, doubts))


def describe_prediction(folder: Path) -> dict[str, Any]:
    call, names = read_slide_call(folder), list(CLASS_NAMES)
    return {
        "class": names[call.called] if call else None,
        "probabilities": dict(zip(names, call.probabilities, strict=True)) if call else None,
        "doubts": call.doubts if call else ["There were too few training patients, or too little tissue."],
        "regions": call.regions if call else [],
        "features": json.loads((folder / FEATURES_FILE).read_text()),
        "heatmap_values": {UNSWEPT: None} | {step + 1: step / STEPS for step in range(STEPS + 1)},
    }
