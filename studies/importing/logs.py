"""Viewport logs, ours, others' and QuPath's, as arrays of numbers in one layout."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from operator import itemgetter

import numpy as np

from slides.sheets.numbers import Numbers
from slides.sheets.tables import Row
from slides.sheets.values import is_blank
from studies.importing.columns import LOG, read_flag
from studies.importing.files import NO_LINE_BREAKS
from studies.viewing import LARGEST_VALUE, SMALLEST_SIDE, Event, Floats
from workspace.errors import UserError

ROWS_AT_ONCE = 10_000
# In slide pixels. Less is a share of the slide, or has a point for its thousands.
NARROWEST_WINDOW = 10
TIME_UNITS = {"ms": 1.0, "s": 1000.0}
KEYS = ("reader", "case", "round", "slide", "visit")
# `window_width`, `zoom` and `duration` are NaN where the log has none.
LINE = np.dtype([(name, "<f8") for name in (*Event._fields, "zoom", "duration", "row", "part")])
_DEFAULTS = {"rotation": 0, "flipped": 0, "pixel_ratio": 1, "visible": 1}
_CLOCK = re.compile(r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)(?: ?([apAP])\.?[mM])?")
# Seconds since 1970 have been above the first since 2001, and milliseconds above the second.
_EPOCH_SECONDS, _EPOCH_MILLISECONDS = 1e9, 1e12

Cells = tuple[str, ...]


class Log:
    def __init__(self, header: list[str], time_unit: str = "") -> None:
        self._header, self._places = header, LOG.places(header)
        places = self._places
        # QuPath counts milliseconds and radians, and says neither.
        self._from_qupath = {"timestamp", "canvas width", "canvas height"} <= set(map(str.casefold, header))
        self._unit = "ms" if self._from_qupath else time_unit
        if "seconds" in places:
            is_duration = bool(places.keys() & {"time", "time_s", "time_ms"})
            places.setdefault("duration_s" if is_duration else "time_s", places.pop("seconds"))
            self._unit = self._unit or "s"
        self._time = next((name for name in ("time_ms", "time_s", "time") if name in places), "")
        self._duration = next(
            (name for name in ("duration_ms", "duration_s", "duration") if name in places), ""
        )
        needs = {
            "time": self._time or self._duration,
            "x and y": {"x", "y"} <= places.keys() or {"left", "top"} <= places.keys(),
            "width and height": {"width", "height"} <= places.keys(),
            "zoom or the window's width": places.keys() & {"zoom", "window_width", "downsample"},
        }
        if missing := [name for name, found in needs.items() if not found]:
            raise UserError(f"The log has no column for {missing[0]}. Add it, or give it that heading.")
        self._has_commas = False
        self._elapsed = 0.0

    def read(self, rows: Iterator[Row]) -> Iterator[tuple[list[Cells], np.ndarray]]:
        """Some thousand rows at a time: each one's texts for `KEYS`, and its `LINE`."""
        width, is_empty = len(self._header), True
        # A column that the log lacks is read from an empty cell past its last.
        keys_of = itemgetter(*(self._places.get(name, width) for name in KEYS))
        while chunk := list(islice(rows, ROWS_AT_ONCE)):
            is_empty = False
            for number, cells in chunk:
                if any(cells[width:]):
                    raise UserError(f"Row {number} has more cells than there are headings. Correct it.")
                cells += [""] * (width + 1 - len(cells))
            numbers, table = zip(*chunk, strict=True)
            yield list(map(keys_of, table)), self._lines(numbers, list(zip(*table, strict=False)))
        if is_empty:
            raise UserError(
                f"The log has no rows under its headings. {NO_LINE_BREAKS if self._from_qupath else ''}"
            )

    def _lines(self, rows: Sequence[int], table: list[Cells]) -> np.ndarray:
        texts = {name: table[at] for name, at in self._places.items() if name not in KEYS}
        self._has_commas = self._has_commas or any("," in "".join(cells) for cells in texts.values())
        numbers = (
            Numbers(cell for cells in texts.values() for cell in cells) if self._has_commas else Numbers(())
        )
        lines = np.zeros(len(rows), LINE)
        lines["row"] = rows

        def column(name: str, least: float = -LARGEST_VALUE, optional: bool = False) -> Floats:
            if name not in texts:
                return np.full(len(rows), _DEFAULTS.get(name, np.nan), float)
            read = read_flag if name in ("flipped", "visible") else numbers.read
            values = self._parse(name, texts[name], rows, read)
            values[np.isnan(values)] = _DEFAULTS.get(name, np.nan)
            most = np.inf if name == self._time else LARGEST_VALUE
            usable = (values >= least) & (values <= most) & np.isfinite(values) | optional & np.isnan(values)
            if not usable.all():
                at = int(usable.argmin())
                found = (
                    f"holds “{texts[name][at][:40]}”, which cannot be right"
                    if texts[name][at]
                    else "is empty"
                )
                raise UserError(f"{self._where(name, rows[at])} {found}. Correct it, or remove the row.")
            return values

        for name in _DEFAULTS:
            lines[name] = column(name)
        for name in ("width", "height", "window_width", "zoom"):
            lines[name] = column(name, SMALLEST_SIDE, optional=name in ("window_width", "zoom"))
        if (narrow := lines["width"] < NARROWEST_WINDOW).any():
            raise UserError(
                f"{self._where('width', rows[int(narrow.argmax())])} is under {NARROWEST_WINDOW} pixels. "
                "Give places and sizes in the slide's full-resolution pixels, with no mark for thousands."
            )
        for axis, corner, side in (("x", "left", "width"), ("y", "top", "height")):
            lines[axis] = column(axis) if axis in texts else column(corner) + lines[side] / 2
        if "downsample" in texts:
            downsample = column("downsample", SMALLEST_SIDE)
            if self._from_qupath:
                # Its rectangle is rounded outwards, which would make a pan look like a zoom.
                lines["width"] = lines["window_width"] * downsample
                lines["height"] = column("window_height", SMALLEST_SIDE) * downsample
            elif "window_width" not in texts:
                lines["window_width"] = lines["width"] / downsample
        if self._from_qupath:
            lines["rotation"] = np.degrees(lines["rotation"])

        lines["duration"] = column(self._duration, 0, optional=bool(self._time))
        if self._duration:
            lines["duration"] *= self._milliseconds(self._duration)
        if not self._time:
            lines["time"] = self._elapsed + np.cumsum(lines["duration"]) - lines["duration"]
            self._elapsed += lines["duration"].sum()
        elif ":" in texts[self._time][0]:
            lines["time"] = [
                _moment(t, partial(self._where, self._time, r))
                for t, r in zip(texts[self._time], rows, strict=True)
            ]
        else:
            times = column(self._time)
            lines["time"] = times * self._milliseconds(self._time, times.min())
        return lines

    def _where(self, name: str, row: int) -> str:
        return f"Row {row} of “{self._header[self._places[name]]}”"

    def _parse(
        self, name: str, cells: Cells, rows: Sequence[int], read: Callable[[str, str], float]
    ) -> Floats:
        if not self._has_commas:
            with suppress(ValueError):
                return np.array(cells, float)
        firsts = dict(zip(reversed(cells), reversed(rows), strict=True))
        values = {
            text: np.nan if is_blank(text.strip()) else read(" ".join(text.split()), self._where(name, row))
            for text, row in sorted(firsts.items(), key=itemgetter(1))
        }
        return np.array([values[text] for text in cells], float)

    def _milliseconds(self, name: str, earliest: float = 0) -> float:
        """In one unit of a column of times."""
        since_1970 = "ms" if earliest > _EPOCH_MILLISECONDS else "s" if earliest > _EPOCH_SECONDS else ""
        if unit := name.partition("_")[2] or since_1970 or self._unit:
            return TIME_UNITS[unit]
        raise UserError(
            f"“{self._header[self._places[name]]}” may be in seconds or in milliseconds. "
            "Say which, or add (s) or (ms) to the heading."
        )


def _moment(text: str, where: Callable[[], str]) -> float:
    """In milliseconds. A date that is not ISO may be read two ways, and durations do without it."""
    if found := _CLOCK.search(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.strip())
            return 1000 * moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        hour = int(found[1]) % 12 + 12 * (found[4] in "pP") if found[4] else int(found[1])
        return 1000 * (3600 * hour + 60 * int(found[2]) + float(found[3].replace(",", ".")))
    raise UserError(f"{where()} holds “{text[:40]}”. Write times as numbers, or as 2024-05-31 14:05:09.250.")
