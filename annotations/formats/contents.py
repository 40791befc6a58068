"""What every format is read into, and written from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from annotations.formats.outlines import as_array
from annotations.geometry import MAX_COORDINATE, MAX_VERTICES, valid
from workspace.errors import UserError

MAX_SHAPES = 1_000_000
MAX_LABEL = 100
MAX_NOTE = 10_000
# What a reader meets when one shape of a file is not as its format says.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, shapely.errors.ShapelyError)


@dataclass(frozen=True)
class Frame:
    """An image's size in pixels, its scanned part (x, y, width, height), and its microns per pixel."""

    width: int
    height: int
    bounds: Sequence[float]
    mpp: Sequence[float] | None = None


@dataclass(slots=True)
class Feature:
    geometry: BaseGeometry
    label: str = ""
    note: str = ""
    kind: str = "mark"
    colour: str = ""
    details: Mapping[str, Any] | None = None
    # What sets a shape without a label apart from others, such as its layer, so that it can be given one.
    group: str = ""
    # The file says that a program found it.
    detected: bool = False
    # Its place in the file, from 1.
    number: int = 0
    # Only exports know these.
    id: str = ""
    author: str = ""


@dataclass
class Contents:
    format: str
    features: list[Feature] = field(default_factory=list)
    # A shape's number, and why it was left out.
    skipped: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Where the format counts from: the corner of the "image", or of its "scanned" part.
    origin: str = "image"
    # What the file says of the image that it was drawn on.
    frame: Frame | None = None
    mpp: Sequence[float] | None = None
    # Set by our own exports: where their (0, 0) lies in `frame`.
    corner: Sequence[float] | None = None
    # A mask is a picture of the whole slide at any resolution.
    covers_slide: bool = False
    count: int = 0

    @contextmanager
    def shape(self) -> Iterator[None]:
        """Read the file's next shape in this block. One that cannot be read is listed, and the rest go on."""
        self.count += 1
        if self.count > MAX_SHAPES:
            raise UserError(f"The file has more than the limit of {MAX_SHAPES:,} shapes. Split it.")
        try:
            yield
        except UserError as error:
            self.skipped.append((self.count, str(error)))
        except MALFORMED:
            self.skipped.append((self.count, "Its coordinates or properties are missing or malformed."))

    def add(self, feature: Feature) -> None:
        feature.number = self.count
        self.tidy(feature)
        self.features.append(feature)

    def tidy(self, feature: Feature) -> None:
        feature.label, feature.note = " ".join(_storable(feature.label).split()), _storable(feature.note)
        if len(feature.label) > MAX_LABEL or len(feature.note) > MAX_NOTE:
            self.note(f"Labels were cut to {MAX_LABEL} characters, and notes to {MAX_NOTE:,}.")
            feature.label, feature.note = feature.label[:MAX_LABEL].strip(), feature.note[:MAX_NOTE]

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def skip(self, unwanted: Any, reason: str) -> None:
        """List and remove the features for which `unwanted` is true."""
        if np.any(unwanted):
            pairs = list(zip(self.features, unwanted, strict=True))
            self.skipped += [(feature.number, reason) for feature, skip in pairs if skip]
            self.features = [feature for feature, skip in pairs if not skip]

    def geometries(self) -> Any:
        return as_array([feature.geometry for feature in self.features])

    def repair(self) -> None:
        """Leave only valid geometries. A bow-tie keeps both its lobes."""
        too_many = shapely.get_num_coordinates(self.geometries()) > MAX_VERTICES
        self.skip(too_many, f"It has more than the limit of {MAX_VERTICES:,} vertices.")
        geometries = self.geometries()
        with np.errstate(invalid="ignore"):
            wild: Any = (np.abs(shapely.bounds(geometries)) >= MAX_COORDINATE).any(axis=1)
            for index in np.flatnonzero(~shapely.is_valid(geometries) & ~wild):
                geometry = geometries[index]
                if np.isfinite(shapely.get_coordinates(geometry)).all():
                    self.features[index].geometry = valid(geometry)
                    self.note("Outlines that cross or touch themselves were repaired, keeping every lobe.")
                else:
                    wild[index] = True
        self.skip(wild, "A coordinate is not a number, or is far outside any slide.")
        self.skip(shapely.is_empty(self.geometries()), "It has no area or length.")


def joined(*texts: Any) -> str:
    """The different texts, one to a line."""
    return "\n".join(dict.fromkeys(str(text) for text in texts if text))


def _storable(text: str) -> str:
    """JSON can spell NUL and half a surrogate pair, which databases refuse."""
    return text.encode(errors="replace").decode().replace("\0", "")
