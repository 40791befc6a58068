"""Slides and ROIs in which all of a label is marked, so that what is unmarked there is not of it."""

from uuid import UUID

from django.db.models import QuerySet

from annotations.models import Completeness, Label, Shape
from annotations.shapes import expert_marks, reference_rois
from slides.models import Slide
from workspace.models import Project, User

# Deleting a few wrong marks keeps the statement true. Taking back their import does not.
SHARE_THAT_MUST_STAND = 0.9


def state_complete(slide: Slide, label: Label, author: User | None, marks: int) -> None:
    slide.completeness.update_or_create(label=label, defaults={"author": author, "marks": marks})


def completely_marked(label: Label) -> set[UUID]:
    """The ids of those slides. One counts only while its marks are there and may train."""
    return {stated.slide_id for stated in label.completeness.select_related("slide") if _stands(stated)}


def complete_labels(slide: Slide) -> set[UUID]:
    """The ids of the labels that are completely marked on the slide."""
    return {stated.label_id for stated in slide.completeness.all() if _stands(stated)}


def complete_rois(scope: Slide | Project) -> QuerySet[Shape]:
    """The ROIs in which every nest, and all else that lies within a layer, is marked."""
    return reference_rois(scope).filter(details__complete=True)


def _stands(stated: Completeness) -> bool:
    marks = expert_marks(stated.slide).filter(label=stated.label_id)
    return marks.count() >= SHARE_THAT_MUST_STAND * stated.marks
