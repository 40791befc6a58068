"""Slides on which everything of a label's kind is marked, so that what is unmarked there is not of it."""

from uuid import UUID

from annotations.models import Label
from annotations.shapes import expert_marks
from slides.models import Slide
from workspace.models import User

# Deleting a few wrong marks keeps the statement true. Taking back their import does not.
SHARE_THAT_MUST_STAND = 0.9


def state_complete(slide: Slide, label: Label, author: User | None, marks: int) -> None:
    slide.completeness.update_or_create(label=label, defaults={"author": author, "marks": marks})


def completely_marked(label: Label) -> set[UUID]:
    """The ids of those slides. One counts only while its marks are there and may train."""
    return {
        stated.slide_id
        for stated in label.completeness.select_related("slide")
        if expert_marks(stated.slide).filter(label=label).count() >= SHARE_THAT_MUST_STAND * stated.marks
    }
