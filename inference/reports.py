"""What a version's report shows."""

import inspect
import io
from pathlib import Path
from typing import Any

from django.template import engines
from django.urls import reverse
from PIL import Image

from inference.catalogue import KINDS
from inference.judging import Score
from inference.models import ModelVersion
from slides.blinding import blinded_cases
from slides.models import Slide, Split
from slides.reading import open_slide
from workspace.access import Action, allowed
from workspace.models import User

THUMBNAIL = 320
# How much of the viewer an example fills when it is opened, in screen pixels.
OPENED_SIZE = 600
FEW_PATIENTS = 5


def score_sections(version: ModelVersion) -> list[dict[str, Any]]:
    """For each held-out split, its scores beside those of the version that it was compared with."""
    colours = {each["name"]: each["colour"] for each in version.classes}
    sections = []
    for split in (Split.VALIDATION, Split.TEST):
        if score := version.scores.get(split):
            rival = version.scores.get("previous") if split == Split.VALIDATION else None
            rows = [
                {
                    "name": name,
                    "colour": colours.get(name),
                    "value": value,
                    "rival": rival["classes"].get(name) if rival else None,
                }
                for name, value in score["classes"].items()
            ]
            mean = {"name": "Mean", "value": score["mean"], "rival": rival["mean"] if rival else None}
            sections.append(
                {
                    "split": split.value,
                    "measure": f"{KINDS[version.kind].metric} on {score['basis']}",
                    "patients": score["patients"],
                    "few": score["patients"] < FEW_PATIENTS,
                    "synthetic": score["synthetic"],
                    "rival": rival["version"] if rival else None,
                    "rows": [*rows, mean],
                    "figures": score.get("details", {}).get("figures", []),
                }
            )
    return sections


def own_part(version: ModelVersion, split: str) -> str:
    """The kind's `report.html`, filled with the details of its evaluation on that split."""
    details = version.scores[split].get("details")
    path = Path(inspect.getfile(type(KINDS[version.kind]))).with_name("report.html")
    if not details or not path.exists():
        return ""
    return engines["django"].from_string(path.read_text()).render({"details": details, "version": version})


def worst_examples(version: ModelVersion, user: User) -> list[dict[str, Any]]:
    """From validation where there is any: what is learned from the test's mistakes would flatter its score.

    Their texts tell what was marked, so cases that the user is blinded to are left out.
    """
    score: Score | None = version.scores.get(Split.VALIDATION) or version.scores.get(Split.TEST)
    places = score.get("worst", []) if score else []
    found = Slide.objects.filter(project=version.project_id, pk__in=[place["slide"] for place in places])
    slides = {
        str(slide.pk): slide
        for slide in found.exclude(case__in=blinded_cases(user))
        if allowed(user, Action.VIEW_FINDINGS, slide)
    }
    examples = []
    for place in places:
        if slide := slides.get(place["slide"]):
            x, y, side = _square(*place["box"])
            view = f"{x:.1f},{y:.1f},{min(2, OPENED_SIZE / side):.5f}"
            box = ",".join(f"{edge:.0f}" for edge in place["box"])
            examples.append(
                {
                    **place,
                    "slide_name": slide.name,
                    "url": f"{reverse('slide', args=[slide.pk])}#view={view}",
                    "thumbnail_url": f"{reverse('slide-place', args=[slide.pk])}?box={box}",
                }
            )
    return examples


def thumbnail_of(slide: Slide, box: list[int]) -> bytes:
    """A square JPEG around the box."""
    left, top, right, bottom = (
        min(max(0, edge), limit) for edge, limit in zip(box, [slide.width, slide.height] * 2, strict=True)
    )
    x, y, side = _square(left, top, right, bottom)
    with open_slide(slide.image_path) as reader:
        pixels = reader.read(x - side / 2, y - side / 2, THUMBNAIL, THUMBNAIL, side / THUMBNAIL)
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def _square(left: float, top: float, right: float, bottom: float) -> tuple[float, float, float]:
    """Its centre and side. A small place is shown with its surroundings."""
    return (left + right) / 2, (top + bottom) / 2, max(right - left, bottom - top, THUMBNAIL / 2)
