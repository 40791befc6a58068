"""What importing a file would do: where its shapes land, under which labels, and what is left out."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely

from annotations.blinding import is_blinded
from annotations.formats import placing, reading
from annotations.formats.contents import MAX_LABEL, MAX_NOTE, Contents, Feature, joined
from annotations.formats.outlines import BATCH_SIZE, as_array, signatures
from annotations.import_cells import ImportedCells
from annotations.labels import spare_colour
from annotations.models import Label, Shape
from annotations.stored import frame_of, stored_features
from slides.models import Slide
from slides.reading import inspect_slide
from workspace.errors import UserError
from workspace.models import User

ORIGINS = ("scanned", "image")
FITS = ("rescale", "keep")
CELLS = ("detections", "all")
CELL_FORMS = ("Point", "Polygon", "MultiPolygon")
MAX_NEW_LABELS = 200
MAX_DETAILS = 10_000
ALREADY_THERE = "It is already on the slide."
OUTSIDE = "It lies outside the slide."
# The dimensions that each kind's geometry can have: 0 for points, 1 for lines and 2 for areas.
DIMENSIONS = {"mark": (0, 1, 2), "roi": (2,), "arrow": (1,), "ruler": (1,), "breslow": (1,), "margin": (0, 1)}


@dataclass(frozen=True)
class Choices:
    """`labels`, `rois` and `skip` name groups of the file's shapes, as `group_of` does."""

    label: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    rois: Sequence[str] = ()
    skip: Sequence[str] = ()
    complete: bool = False
    origin: str = ""
    fit: str = ""
    centre: Sequence[float] | None = None
    keep_outside: bool = False
    # Which shapes become a set of cells: one of CELLS, or none.
    cells: str = ""


@dataclass
class Group:
    name: str
    kind: str
    # The label that its shapes get unless the user chooses another.
    label: str
    colour: str
    count: int = 0


@dataclass
class Plan:
    # With the shapes to add, whose labels are keys of `labels`.
    contents: Contents
    groups: dict[str, Group]
    # Those that the project lacks are not saved yet.
    labels: dict[str, Label]
    # The number of marks in the file, for each label that is to be stated complete.
    complete: dict[str, int]
    cells: ImportedCells
    # How many of the file's shapes it calls detections, whatever becomes of them.
    detections: int


def group_of(feature: Feature) -> str:
    if feature.kind != Shape.Kind.MARK:
        return f"{feature.label} ({feature.kind})".strip()
    return feature.label or feature.group or "(no label)"


def plan_import(slide: Slide, path: Path, user: User | None, choices: Choices) -> Plan:
    frame = frame_of(slide)
    contents = reading.read(path, frame)
    centre = _centre(slide, choices) if contents.origin == "glass" else None
    placing.place(contents, frame, choices.origin, choices.fit, centre)
    detections = sum(each.detected for each in contents.features)
    if detections and not choices.cells:
        contents.note("The file has detections. As expert marks they train models, and as cells they do not.")
    plan = Plan(contents, {}, {}, {}, _take_cells(contents, slide, user, choices.cells), detections)
    _relabel(plan, slide, choices)
    _skip_unsound(contents)
    _check_outside(contents, slide, choices.keep_outside)
    if choices.complete:
        _count_complete(plan, slide, choices.label)
    _skip_present(contents, slide, user)
    wanted = {feature.label for feature in contents.features} | plan.complete.keys()
    plan.labels = {name: label for name, label in plan.labels.items() if name in wanted}
    contents.skipped.sort()
    return plan


def _centre(slide: Slide, choices: Choices) -> Sequence[float] | None:
    if choices.centre is not None:
        if not all(map(math.isfinite, choices.centre)):
            raise UserError("The offsets from the slide centre must be numbers, in nanometres.")
        return choices.centre
    header = inspect_slide(slide.source_path).properties
    with suppress(KeyError, ValueError):
        return [float(header[f"hamamatsu.{axis}OffsetFromSlideCentre"]) for axis in "XY"]
    return None


def _take_cells(contents: Contents, slide: Slide, user: User | None, which: str) -> ImportedCells:
    taken: list[Feature] = []
    left: list[Feature] = []
    for each in contents.features if which else ():
        is_one = each.kind == Shape.Kind.MARK and each.geometry.geom_type in CELL_FORMS
        (taken if is_one and (each.detected or which == "all") else left).append(each)
    if not taken:
        return ImportedCells(slide, [])
    if user and is_blinded(user, slide.case_id):
        raise placing.NeedsChoice(
            "cells", "Cells are hidden while you read this case. Submit before you import any."
        )
    contents.features = taken
    _check_outside(contents, slide, keep=False)
    cells = ImportedCells(slide, contents.features)
    if cells.features and slide.cell_sets.filter(pk=cells.id).exists():
        contents.skip([True] * len(cells.features), ALREADY_THERE)
        cells = ImportedCells(slide, [])
    if cells.features:
        contents.note("A cell keeps its centre, size and class, and not its outline, name or description.")
    contents.features = left
    return cells


def _relabel(plan: Plan, slide: Slide, choices: Choices) -> None:
    known = _by_spelling(slide)
    _demote_serial_names(plan.contents, known)
    outcomes: dict[str, Label | None] = {}
    skip, rois = set(choices.skip), set(choices.rois)
    for feature in plan.contents.features:
        name = feature.group = group_of(feature)
        if name not in plan.groups:
            usual = feature.label or (choices.label if feature.kind == Shape.Kind.MARK else "")
            match = known.get(_spelling(usual))
            plan.groups[name] = Group(name, feature.kind, match.name if match else usual, feature.colour)
            wanted = "" if name in skip or name in rois else choices.labels.get(name, usual)
            outcomes[name] = _label(wanted, feature.colour, slide, known) if wanted.strip() else None
        plan.groups[name].count += 1
        if name in rois:
            feature.kind, feature.note = Shape.Kind.ROI.value, feature.note or feature.label
        label = outcomes[name]
        feature.label = label.name if label else ""
        if label and label._state.adding and not feature.geometry.geom_type.endswith("Point"):
            label.kind = Label.Kind.AREA
    plan.labels = {label.name: label for label in outcomes.values() if label}
    if unknown := sorted({*choices.labels, *skip, *rois} - plan.groups.keys()):
        groups = ", ".join(f"“{name}”" for name in list(plan.groups)[:30]) or "none"
        raise UserError(f"The file has no shapes called “{unknown[0]}”. It has {groups}.")
    plan.contents.skip([each.group in skip for each in plan.contents.features], "You chose to leave it out.")


def _demote_serial_names(contents: Contents, known: Mapping[str, Label]) -> None:
    """Hundreds of names, such as “Cell 1” to “Cell 900”, are not classes."""
    new = {
        name for name in {each.label for each in contents.features} if name and _spelling(name) not in known
    }
    if len(new) > MAX_NEW_LABELS:
        contents.note(f"The file has {len(new):,} names that are not labels here. They were kept as notes.")
        for feature in contents.features:
            if feature.label in new:
                feature.label, feature.note = "", joined(feature.label, feature.note)[:MAX_NOTE]


def _spelling(name: str) -> str:
    return " ".join(name.split()).casefold()


def _by_spelling(slide: Slide) -> dict[str, Label]:
    labels = list(Label.objects.filter(project_id=slide.project_id))
    by_code = {_spelling(label.code): label for label in labels if label.code}
    return by_code | {_spelling(label.name): label for label in labels}


def _label(name: str, colour: str, slide: Slide, known: dict[str, Label]) -> Label:
    if _spelling(name) not in known:
        name = " ".join(name.split())
        if len(name) > MAX_LABEL:
            raise UserError(f"A label's name can have at most {MAX_LABEL} characters.")
        # Files often give everything the pen's one colour, and labels must be told apart.
        if not colour or any(label.colour == colour for label in known.values()):
            colour = spare_colour(len(known))
        known[_spelling(name)] = Label(
            project_id=slide.project_id, name=name, colour=colour, kind=Label.Kind.POINT
        )
    return known[_spelling(name)]


def _skip_unsound(contents: Contents) -> None:
    pairs = zip(contents.features, shapely.get_dimensions(contents.geometries()).tolist(), strict=True)
    unfit = [dimensions not in DIMENSIONS.get(feature.kind, ()) for feature, dimensions in pairs]
    contents.skip(unfit, "Its form does not suit its kind: an ROI is an area, and a ruler or arrow a line.")
    wordy = [each.details and len(json.dumps(each.details)) > MAX_DETAILS for each in contents.features]
    contents.skip(list(map(bool, wordy)), f"Its details are longer than {MAX_DETAILS:,} characters.")


def _check_outside(contents: Contents, slide: Slide, keep: bool) -> None:
    """A shape across the edge is kept whole. One beyond it could be neither seen nor deleted."""
    plane = shapely.box(0, 0, slide.width, slide.height)
    shapely.prepare(plane)
    outside = ~shapely.intersects(plane, contents.geometries())
    if count := np.count_nonzero(outside):
        contents.note(
            f"Of {len(outside):,} shapes, {count:,} {'lies' if count == 1 else 'lie'} outside the slide. "
            "Check that the file belongs to this slide."
        )
        if not keep:
            contents.skip(outside, OUTSIDE)


def _count_complete(plan: Plan, slide: Slide, default: str) -> None:
    """With a label for unlabelled shapes, the statement is about that one. Otherwise it is about each."""
    marks = Counter(
        each.label for each in plan.contents.features if each.kind == Shape.Kind.MARK and each.label
    )
    named = _label(default, "", slide, _by_spelling(slide)) if default.strip() else None
    if named and not plan.contents.count:
        # An empty file says that there are none.
        plan.labels[named.name], plan.complete = named, {named.name: 0}
    elif named and named.name in marks:
        plan.complete = {named.name: marks[named.name]}
    else:
        plan.complete = dict(marks)
    if not plan.complete:
        raise UserError("No labelled mark lands on this slide, so nothing can be recorded as complete.")


def _skip_present(contents: Contents, slide: Slide, user: User | None) -> None:
    present = {key for batch in stored_features(slide, user) for key in _keys(batch)}
    if present:
        features = contents.features
        batches = (features[start : start + BATCH_SIZE] for start in range(0, len(features), BATCH_SIZE))
        contents.skip([key in present for batch in batches for key in _keys(batch)], ALREADY_THERE)


def _keys(features: list[Feature]) -> list[tuple[str, str, str, bytes]]:
    outlines = signatures(as_array([feature.geometry for feature in features]))
    return [
        (each.kind, each.label, json.dumps(each.details, sort_keys=True) if each.details else "", outline)
        for each, outline in zip(features, outlines, strict=True)
    ]
