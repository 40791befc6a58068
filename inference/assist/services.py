"""What the web process may ask of the worker that outlines."""

from typing import Any

from annotations.geometry import write_geometry
from inference.assist import outlining
from inference.assist.prompts import Click
from inference.assist.vectorising import within_slide
from inference.assist.windows import Window
from slides.models import Slide
from workspace.jobs.services import service, waiting_calls
from workspace.models import Resident


@service("inference.outline", Resident.OUTLINE)
def outline(
    slide: str, view: dict[str, float], clicks: list[dict[str, Any]], box: list[list[float]] | None
) -> dict[str, Any] | None:
    found, window = Slide.named(slide), Window(**view)
    prompt = outlining.prompt_in(window, [Click(**click) for click in clicks], box, found.mpp)
    area = within_slide(outlining.outline_of(found.image_path, window, prompt), found.width, found.height)
    return None if area.is_empty else write_geometry(area)


@service("inference.encode_view", Resident.OUTLINE)
def encode_view(slide: str, view: dict[str, float], user: int) -> bool:
    """Gives way, and answers False, to anybody's click and to the same user's later view."""
    waiting = waiting_calls(Resident.OUTLINE)
    if (waiting.filter(service=outline.name) | waiting.filter(params__user=user)).exists():
        return False
    outlining.encoded(Slide.named(slide).image_path, Window(**view))
    return True
