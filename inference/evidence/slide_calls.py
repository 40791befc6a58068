"""A model's call on a whole slide. If `predict` writes one, the viewer's Diagnose tab shows it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from inference.kinds.diagnosis.findings import Box

CALL_FILE = "call.json"


@dataclass(frozen=True)
class SlideCall:
    probabilities: list[float]  # For each of the version's classes.
    called: int  # A position among them.
    regions: list[Box] = field(default_factory=list)  # Those that mattered most come first.
    doubts: list[str] = field(default_factory=list)  # Sentences. With any, the call shows as uncertain.
    calibrated: bool = False


def write_slide_call(folder: Path, call: SlideCall) -> None:
    (folder / CALL_FILE).write_text(json.dumps(asdict(call)))


def read_slide_call(folder: Path) -> SlideCall | None:
    path = folder / CALL_FILE
    return SlideCall(**json.loads(path.read_text())) if path.exists() else None
