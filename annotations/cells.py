"""Saving a slide's sets of cells."""

import re
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any
from uuid import UUID

from django.db import transaction

from annotations.cell_file import Cell, write_cells
from annotations.models import CellSet
from slides.models import Slide
from workspace import events
from workspace.errors import UserError
from workspace.models import User

__all__ = ["Cell", "announce", "save_cell_set"]

# Distinct on pink and purple.
COLOURS = ["#00b8d4", "#ffd600", "#00c853", "#ff6d00", "#2962ff", "#ffffff", "#212121", "#aeea00"]


def save_cell_set(
    slide: Slide,
    cells: Iterable[Cell],
    *,
    name: str,
    source: str = "",
    synthetic: bool = False,
    colours: Mapping[str, str] | None = None,
    author: User | None = None,
    pk: UUID | None = None,
) -> CellSet:
    """Store all the cells or none. They are read once, in any order, and need not fit in memory.

    `colours` gives "#rrggbb" by class, and is read after the cells. Other classes get a colour each.
    Call it outside a transaction, so that writing the file does not hold up other people's edits.
    """
    cell_set = CellSet(slide=slide, author=author, name=name[:200], source=source[:200], synthetic=synthetic)
    cell_set.pk = pk or cell_set.pk
    cell_set.path.parent.mkdir(exist_ok=True)
    # A killed attempt at the same set may have left one.
    cell_set.path.unlink(missing_ok=True)
    try:
        contents = write_cells(cell_set.path, cells, slide.width, slide.height)
        colours = colours or {}
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", colour) for colour in colours.values()):
            raise UserError("Write each class's colour as #rrggbb.")
        spare = cycle([colour for colour in COLOURS if colour not in colours.values()] or COLOURS)
        cell_set.mean_radius = contents.mean_radius
        cell_set.classes = [
            {"name": kind, "colour": colours.get(kind) or next(spare), "count": count}
            for kind, count in contents.counts.items()
        ]
        # Only the row leads to the file, so nobody sees half a set.
        cell_set.save()
    except BaseException:
        cell_set.path.unlink(missing_ok=True)
        raise
    announce(cell_set)
    return cell_set


def announce(cell_set: CellSet) -> None:
    events.publish(events.group_of(Slide, cell_set.slide_id), {"type": "cells"})


def remove_file(instance: CellSet, **signal: Any) -> None:
    path = instance.path
    transaction.on_commit(lambda: path.unlink(missing_ok=True))
