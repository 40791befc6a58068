"""Log rows sorted by reading, in a file, so that memory holds one reading at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import IO, NamedTuple
from uuid import UUID

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from studies.importing.answers import Key, Sheet, code_of
from studies.importing.logs import LINE, Cells
from studies.viewing import MAX_TRACK_EVENTS, SMALLEST_SIDE, Event, Floats
from workspace.errors import UserError


class KnownSlide(NamedTuple):
    id: UUID
    name: str
    mpp: float | None


class Part(NamedTuple):
    """The rows of one file that agree in reading, slide and visit."""

    file: str
    reading: Key
    slide: KnownSlide | None
    visit: str


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(code_of, re.findall(r"[^\W\d_]+|\d+", code_of(text))))


def _stem(name: str) -> str:
    return re.sub(r"(\.ome)?\.[a-z]\w{1,4}$", "", name.casefold())


class Spool:
    def __init__(self, file: IO[bytes], sheet: Sheet, slides: Mapping[str, Sequence[KnownSlide]]) -> None:
        """`slides` has the slides of each case that is in the project."""
        self._file, self._sheet, self._slides = file, sheet, slides
        self._parts: list[Part] = []
        # By the cells as typed, and by what they mean: another spelling must not begin another visit.
        self._numbers: dict[tuple[str, Cells] | Part, int] = {}
        self._pieces: defaultdict[Key, list[tuple[int, int]]] = defaultdict(list)
        self._by_words: defaultdict[tuple[str, ...], set[tuple[str, str]]] = defaultdict(set)
        for reader, case, _ in sheet.readings:
            self._by_words[_words(reader) + _words(case)].add((reader, case))
        self.counts = Counter[Key]()
        self.strays = Counter[Key]()

    def add(self, name: str, keys: list[Cells], lines: np.ndarray) -> None:
        numbers = {cells: self._part_number(name, cells) for cells in dict.fromkeys(keys)}
        lines["part"] = parts = np.array([numbers[cells] for cells in keys])
        by_reading = defaultdict(list)
        for number in numbers.values():
            by_reading[self._parts[number].reading].append(number)
        for reading, own in by_reading.items():
            piece = lines[np.isin(parts, own)]
            if reading not in self._sheet.readings:
                self.strays[reading] += len(piece)
                continue
            self.counts[reading] += len(piece)
            if self.counts[reading] > MAX_TRACK_EVENTS:
                raise UserError(
                    f"One reading has over {MAX_TRACK_EVENTS:,} rows. Check the readers and cases."
                )
            self._pieces[reading].append((self._file.tell(), self._file.write(piece.tobytes())))

    def _part_number(self, name: str, cells: Cells) -> int:
        if (name, cells) not in self._numbers:
            reader, case, round_, slide, visit = map(code_of, cells)
            if not (reader and case):
                reader, case = self._named_by_file(name, reader, case)
            round_ = round_ or _numbered(name, "round")
            if not round_ and (reader, case, 2) in self._sheet.readings:
                raise UserError(
                    "The study has two rounds. Add a column “round”, or round1 or round2 to the name."
                )
            reading = (reader, case, 2 if round_ == "2" else 1 if round_ in ("", "1") else 0)
            part = Part(name, reading, self._slide(name, case, slide), visit)
            self._numbers[name, cells] = self._numbers.setdefault(part, len(self._parts))
            self._parts.append(part)
        return self._numbers[name, cells]

    def _named_by_file(self, name: str, reader: str, case: str) -> tuple[str, str]:
        """QuPath writes a file for each recording, with nothing in it that says whose it is."""
        named = _words(str(PurePosixPath(name).with_suffix("")))
        for length in range(len(named), 0, -1):
            spans = (
                _words(reader) + named[at : at + length] + _words(case)
                for at in range(len(named) - length + 1)
            )
            found = {pair for span in spans for pair in self._by_words.get(span, ())}
            if len(found) == 1:
                return found.pop()
            if found:
                break
        example = "_".join(next(iter(self._sheet.readings.values()))[each] for each in ("reader", "case"))
        raise UserError(
            "It, or one of its rows, does not say which reading it is of. "
            "Fill columns “reader” and “case”, "
            f"or name the file for a reader and then a case in the sheet, as in {example}.tsv."
        )

    def _slide(self, name: str, case: str, text: str) -> KnownSlide | None:
        slides = self._slides.get(case, ())
        if len(slides) < 2 and not text.isdecimal():
            return slides[0] if slides else None
        text = text or _numbered(name, "slide")
        named = [each for each in slides if _stem(each.name) == _stem(text)]
        numbered = [each for at, each in enumerate(slides, 1) if str(at) == text]
        if named or numbered or len(slides) < 2:
            return next(iter(named or numbered or slides), None)
        raise UserError(
            f"The case {self._sheet.cases[case]['name']} has {len(slides)} slides. Give each row's "
            "in a column “slide”, by name or number, or add slide1 or slide2 to the file's name."
        )

    def visits(
        self, reading: Key, mpp: float | None
    ) -> tuple[list[tuple[UUID | None, Floats]], float | None]:
        """Its events, and the scale of any whose slide is not here: by the log's zoom, or else `mpp`."""
        pieces = []
        for offset, size in self._pieces.get(reading, ()):
            self._file.seek(offset)
            pieces.append(np.frombuffer(self._file.read(size), LINE))
        if not pieces:
            return [], None
        lines = np.concatenate(pieces)
        if len(zoomed := lines[~np.isnan(lines["zoom"])]):
            first = zoomed[0]
            mpp = (
                float(np.nan_to_num(10 * first["window_width"] / (first["zoom"] * first["width"])))
                or mpp
                or 1.0
            )
        runs = [self._in_order(run) for run in np.split(lines, np.flatnonzero(np.diff(lines["part"])) + 1)]
        return list(self._closed(runs, mpp)), mpp

    def _part(self, run: np.ndarray) -> Part:
        return self._parts[int(run["part"][0])]

    def _in_order(self, run: np.ndarray) -> np.ndarray:
        """Sorting would shuffle two sittings with clocks of their own into one."""
        steps = np.diff(run["time"])
        if (steps >= 0).all():
            return run
        if (steps <= 0).all():
            return run[::-1]
        raise UserError(
            f"{self._part(run).file}: Time goes backwards at row {run['row'][(steps < 0).argmax() + 1]:.0f}. "
            "Sort the rows by time, or number separate sittings in a column “visit”."
        )

    def _closed(self, runs: list[np.ndarray], mpp: float | None) -> Iterator[tuple[UUID | None, Floats]]:
        """A run's last row lasts for its duration, or until the reader turns to another slide."""
        for run, following in pairwise([*runs, runs[0][:0]]):
            part, end = self._part(run), run[-1:].copy()
            slide = part.slide
            if not np.isnan(end["duration"][0]):
                end["time"] += end["duration"]
            elif (
                len(following)
                and (after := self._part(following)).file == part.file
                and after.visit == part.visit
            ):
                end["time"] = max(end["time"][0], following["time"][0])
            lines = np.concatenate([run, end]) if end["time"][0] > run["time"][-1] else run.copy()
            by_zoom = lines["zoom"] * ((slide.mpp if slide else mpp) or np.nan) * lines["width"] / 10
            # A slide that is here has its own scale. For one that is not, the log's zoom is all there is.
            best, other = (
                (lines["window_width"], by_zoom) if slide else (by_zoom.round(3), lines["window_width"])
            )
            lines["window_width"] = np.where(np.isnan(best), other, best)
            if not (usable := lines["window_width"] >= SMALLEST_SIDE).all():
                if slide and not slide.mpp and not np.isnan(lines["zoom"]).any():
                    raise UserError(
                        f"{part.file} gives zooms, and “{slide.name}” has no scale. Set that first."
                    )
                raise UserError(
                    f"{part.file}: Row {lines['row'][usable.argmin()]:.0f} has no zoom. Fill it in."
                )
            lines["time"] -= lines["time"][0] if lines["time"][0] > 1e9 else 0
            yield slide.id if slide else None, structured_to_unstructured(lines[list(Event._fields)])


def _numbered(name: str, word: str) -> str:
    """The number after a word in a file's name."""
    return next((after for before, after in pairwise(_words(name)) if before == word), "")
