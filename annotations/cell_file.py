"""A set of cells as one read-only SQLite file, cut into squares so that a view reads only its own.

The squares of level 0 hold every cell. Each level above has squares of twice the side, in which
the cells of one class that share a bin are merged into one dot that knows their number.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workspace.errors import UserError

SQUARE = 1024
BINS = 256
MAX_CLASSES = 64
MAX_CELLS_IN_SQUARE = 100_000
CHUNK = 100_000

CELL = np.dtype([("x", "<f4"), ("y", "<f4"), ("kind", "u1"), ("radius", "<f4"), ("score", "<f4")])
# What the viewer gets. x and y are 65,536ths of the square, and the radius is in half pixels.
DOT = np.dtype([("x", "<u2"), ("y", "<u2"), ("count", "<u2"), ("kind", "u1"), ("radius", "u1")])
_STEPS = 2**16

Records = NDArray[Any]


class Cell(NamedTuple):
    """In full-resolution pixels. `kind` is the name of its class."""

    x: float
    y: float
    kind: str
    radius: float | None = None
    score: float | None = None


@dataclass(frozen=True)
class Contents:
    # By class, in the order that the records' `kind` counts in.
    counts: dict[str, int]
    mean_radius: float | None


def top_level(width: int, height: int) -> int:
    """The level at which one square covers the slide."""
    return ((max(width, height) - 1) // SQUARE).bit_length()


def write_cells(path: Path, cells: Iterable[Cell], width: int, height: int) -> Contents:
    """Memory holds one chunk of cells at a time, whatever their number and order."""
    kinds: dict[str, int] = {}
    counts = np.zeros(MAX_CLASSES, int)
    crowding: Counter[tuple[int, int]] = Counter()
    radius_sum, measured = 0.0, 0
    with closing(sqlite3.connect(path)) as file, file:
        file.executescript("""
            CREATE TABLE cells (col, row, records);
            CREATE INDEX cells_by_square ON cells (row, col);
            CREATE TABLE dots (level, col, row, records, PRIMARY KEY (level, col, row));
        """)
        for chunk in _chunks(cells, kinds, width, height):
            counts += np.bincount(chunk["kind"], minlength=MAX_CLASSES)
            radius_sum += float(np.nansum(chunk["radius"], dtype=float))
            measured += int(np.isfinite(chunk["radius"]).sum())
            for square, part in _by_square(chunk):
                crowding[square] += len(part)
                if crowding[square] > MAX_CELLS_IN_SQUARE:
                    raise UserError(
                        f"More than {MAX_CELLS_IN_SQUARE:,} cells lie within {SQUARE:,} pixels of each "
                        "other. Check that their positions are in full-resolution pixels."
                    )
                file.execute("INSERT INTO cells VALUES (?, ?, ?)", (*square, part.tobytes()))
        if not kinds:
            raise UserError("There are no cells to save.")
        squares = set(crowding)
        for level in range(1, top_level(width, height) + 1):
            squares = {(column // 2, row // 2) for column, row in squares}
            for square in squares:
                dots = _merge(file, level, *square)
                file.execute("INSERT INTO dots VALUES (?, ?, ?, ?)", (level, *square, dots.tobytes()))
    by_name = {name: int(counts[index]) for name, index in kinds.items()}
    return Contents(by_name, radius_sum / measured if measured else None)


def read_dots(path: Path, level: int, column: int, row: int) -> Records:
    with _open(path) as file:
        return _dots(file, level, column, row)


def read_cells(path: Path, left: float, top: float, right: float, bottom: float) -> Iterator[Records]:
    """The cells in a box, without its right and bottom edges, in parts and in a fixed order."""
    query = "SELECT records FROM cells WHERE row BETWEEN ? AND ? AND col BETWEEN ? AND ? ORDER BY row, col"
    with _open(path) as file:
        for (records,) in file.execute(query, [edge // SQUARE for edge in (top, bottom, left, right)]):
            part = np.frombuffer(records, CELL)
            x, y = part["x"].astype(float), part["y"].astype(float)
            yield part[(left <= x) & (x < right) & (top <= y) & (y < bottom)]


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True))


def _chunks(cells: Iterable[Cell], kinds: dict[str, int], width: int, height: int) -> Iterator[Records]:
    def numbered(kind: str) -> int:
        if kinds.setdefault(kind, len(kinds)) == MAX_CLASSES:
            raise UserError(f"A set of cells can have at most {MAX_CLASSES} classes. Merge some of them.")
        return kinds[kind]

    rows = ((x, y, numbered(kind), radius, score) for x, y, kind, radius, score in cells)
    # A cell on the far edge, or rounded onto it, belongs to the last square.
    last_x, last_y = np.nextafter(np.array([width, height], np.float32), np.float32(0))
    while len(chunk := np.fromiter(islice(rows, CHUNK), CELL)):
        x, y, radius = chunk["x"], chunk["y"], chunk["radius"]
        if len(outside := chunk[~((x >= 0) & (x <= width) & (y >= 0) & (y <= height))]):
            raise UserError(
                f"The cell at ({outside[0]['x']:.0f}, {outside[0]['y']:.0f}) is outside the slide, which is "
                f"{width:,} by {height:,} pixels. Check that the cells are this slide's."
            )
        if ((radius < 0) | np.isinf(radius) | np.isinf(chunk["score"])).any():
            raise UserError("A cell has a negative or infinite radius, or an infinite score.")
        chunk["x"], chunk["y"] = np.minimum(x, last_x), np.minimum(y, last_y)
        yield chunk


def _by_square(chunk: Records) -> Iterator[tuple[tuple[int, int], Records]]:
    keys = (chunk["y"] // SQUARE).astype(np.int64) << 32 | (chunk["x"] // SQUARE).astype(np.int64)
    order = np.argsort(keys, kind="stable")
    found, starts = np.unique(keys[order], return_index=True)
    for key, part in zip(found.tolist(), np.split(chunk[order], starts[1:]), strict=True):
        yield (key % 2**32, key >> 32), part


def _dots(file: sqlite3.Connection, level: int, column: int, row: int) -> Records:
    if level:
        query = "SELECT records FROM dots WHERE level = ? AND col = ? AND row = ?"
        return np.frombuffer(b"".join(part for (part,) in file.execute(query, (level, column, row))), DOT)
    parts = file.execute("SELECT records FROM cells WHERE col = ? AND row = ?", (column, row))
    cells = np.frombuffer(b"".join(part for (part,) in parts), CELL)
    dots = np.ones(len(cells), DOT)
    for axis in "xy":
        dots[axis] = cells[axis] % SQUARE * (_STEPS / SQUARE)
    dots["kind"] = cells["kind"]
    dots["radius"] = np.nan_to_num(cells["radius"]).clip(max=127.5) * 2 + 0.5
    return dots


def _merge(file: sqlite3.Connection, level: int, column: int, row: int) -> Records:
    quarters = []
    for across, down in np.ndindex(2, 2):
        quarter = _dots(file, level - 1, 2 * column + across, 2 * row + down).copy()
        quarter["x"] = quarter["x"] // 2 + across * _STEPS // 2
        quarter["y"] = quarter["y"] // 2 + down * _STEPS // 2
        quarters.append(quarter)
    dots = np.concatenate(quarters)
    bin_x, bin_y = (dots[axis].astype(int) * BINS // _STEPS for axis in "xy")
    keys = (dots["kind"].astype(int) * BINS + bin_y) * BINS + bin_x
    found, group = np.unique(keys, return_inverse=True)
    weights = dots["count"].astype(float)
    counts = np.bincount(group, weights)
    merged = np.empty(len(found), DOT)
    merged["kind"], merged["count"] = found // BINS**2, counts.clip(max=_STEPS - 1)
    for field in ("x", "y", "radius"):
        merged[field] = np.bincount(group, weights * dots[field]) / counts
    return merged
