"""The columns of a mixed model, from a CSV file or a workbook."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from slides.sheets.numbers import Numbers, is_number
from slides.sheets.tables import tidy
from slides.sheets.values import is_blank, without_decimal
from studies.importing.files import Source, streamed
from studies.statistics.factors import indicators
from studies.statistics.glmm import MAX_PREDICTORS
from studies.statistics.laplace import Floats, Levels
from workspace.errors import UserError

MAX_ROWS = 2_000_000
# In the columns that the model uses.
MAX_CELLS = 12_000_000
# All their columns help to settle what a comma means.
_SAMPLE_ROWS = 1000
_TRUTHS = {
    **dict.fromkeys(["1", "yes", "y", "true", "correct", "right"], 1.0),
    **dict.fromkeys(["0", "no", "n", "false", "incorrect", "wrong"], 0.0),
}
_WITH_UNIT = re.compile(r"([-+]?[\d.,]+) ?([^\d.,\s]\D*)")


@dataclass
class ModelColumns:
    outcome: Floats
    fixed: dict[str, Floats]
    random: dict[str, Levels]
    notes: list[str]


class _Column:
    """Each different text is kept once, with the first row that has it."""

    def __init__(self) -> None:
        self.texts: dict[int, str] = {}
        self._codes: dict[str, int] = {}
        self._cells = array("i")

    def add(self, row: int, text: str) -> None:
        if text not in self._codes:
            self._codes[text], self.texts[row] = len(self._codes), text
        self._cells.append(self._codes[text])

    def spread(self, values: ArrayLike) -> Any:
        """From a value for each of `texts` to one for each row."""
        return np.asarray(values)[np.asarray(self._cells)]


def read_model_columns(source: Source, outcome: str, fixed: list[str], random: list[str]) -> ModelColumns:
    """Rows that lack one of the values are left out, and the notes say so."""
    columns, sample, notes = _read(source, [outcome, *fixed, *random])
    plain = {name: _without_unit(name, columns[name].texts) for name in fixed}
    numbers = Numbers(chain(sample, *(texts.values() for texts in plain.values())))
    truths = [_outcome(text, row, outcome) for row, text in columns[outcome].texts.items()]
    found = ModelColumns(columns[outcome].spread(truths), {}, {}, notes)
    for name in random:
        labels = [without_decimal(text.casefold()) for text in columns[name].texts.values()]
        found.random[name] = columns[name].spread(np.unique(np.array(labels, object), return_inverse=True)[1])
    for name in fixed:
        for term, values in _predictor(name, plain[name], numbers, notes).items():
            found.fixed[term] = columns[name].spread(values)
        if len(found.fixed) > MAX_PREDICTORS:
            raise UserError(f"A model takes up to {MAX_PREDICTORS} predictors, and each category is one.")
    return found


def _read(source: Source, names: list[str]) -> tuple[dict[str, _Column], set[str], list[str]]:
    """The named columns, the cells of the first rows, and a note on the rows that are left out."""
    keys = set(map(_key, names))
    if len(keys) < len(names):
        raise UserError("A column is named twice. Each can be the outcome, a predictor or a grouping.")

    def score(cells: Sequence[str]) -> tuple[int, int]:
        known = keys & {_key(tidy(cell)) for cell in cells}
        return (len(known), 0) if known else (0, sum(map(bool, cells)))

    columns, sample, gaps, count = {name: _Column() for name in names}, set[str](), [], 0
    most = min(MAX_ROWS, MAX_CELLS // len(names))
    with streamed(source, score) as (header, rows):
        if not header:
            raise UserError("The file cannot be read as a table. Save it as xlsx, or as CSV in UTF-8.")
        places = [_place([*map(tidy, header)], name) for name in names]
        for count, (number, cells) in enumerate(rows, 1):
            if count > most:
                raise UserError(f"The file has more than {most:,} rows, the limit for {len(names)} columns.")
            if any(map(tidy, cells[len(header) :])):
                raise UserError(
                    f"Row {number} has more cells than the header. Look for a stray separator in it."
                )
            if count <= _SAMPLE_ROWS:
                sample.update(map(tidy, cells))
            chosen = [tidy(cells[place]) if place < len(cells) else "" for place in places]
            # SAS and Stata write a missing number as a point.
            if "." in chosen or any(map(is_blank, chosen)):
                gaps.append(number)
            else:
                for column, text in zip(columns.values(), chosen, strict=True):
                    column.add(number, text)
    listed = ", ".join(map(str, gaps[:10])) + (" and more" if gaps[10:] else "")
    note = f"Left out for a missing value: {len(gaps):,} of {count:,} rows ({listed})."
    return columns, sample, [note] if gaps else []


def _key(heading: str) -> str:
    return re.sub(r"[\s_.-]", "", heading.casefold())


def _place(header: list[str], name: str) -> int:
    places = [at for at, heading in enumerate(header) if heading == name] or [
        at for at, heading in enumerate(header) if _key(heading) == _key(name)
    ]
    if not places:
        headings = ", ".join(filter(None, header))[:400]
        raise UserError(f"The file has no column “{name}”. It has: {headings}.")
    if len(places) > 1:
        raise UserError(f"The file has {len(places)} columns called “{name}”. Rename all but one.")
    return places[0]


def _without_unit(name: str, cells: dict[int, str]) -> dict[int, str]:
    """A column such as "52 s" or "20x" is a measurement, and must not be read as categories."""
    parts = {row: found for row, text in cells.items() if (found := _WITH_UNIT.fullmatch(text))}
    if 2 * len(parts) <= len(cells):
        return cells
    if len(units := sorted({found[2].casefold() for found in parts.values()})) > 1:
        raise UserError(f"“{name}” mixes “{units[0][:20]}” and “{units[1][:20]}”. Give it plain numbers.")
    return cells | {row: found[1] for row, found in parts.items()}


def _truth(text: str) -> float | None:
    return _TRUTHS.get(re.sub(r"(?<=\d)[.,]0+$", "", text.casefold()))


def _outcome(text: str, row: int, name: str) -> float:
    if (value := _truth(text)) is None:
        raise UserError(f"Row {row} of “{name}” holds “{text[:40]}”. An outcome is 1 or 0, or yes or no.")
    return value


def _predictor(
    name: str, cells: dict[int, str], numbers: Numbers, notes: list[str]
) -> dict[str, list[float]]:
    truths = [*takewhile(lambda value: value is not None, map(_truth, cells.values()))]
    if len(truths) == len(cells):
        return {name: [value or 0.0 for value in truths]}
    # One number among words is enough: a slip must not turn a measurement into categories.
    if any(map(is_number, cells.values())):
        return {name: [numbers.read(text, f"Row {row} of “{name}”") for row, text in cells.items()]}
    spellings = {text.casefold(): text for text in reversed(cells.values())}
    if not 1 < len(spellings) <= MAX_PREDICTORS:
        raise UserError(
            f"“{name}” holds {len(spellings):,} different texts, such as “{min(cells.values())[:40]}”. "
            f"A predictor is numbers without units, or 2 to {MAX_PREDICTORS} categories."
        )
    baseline, columns = indicators([text.casefold() for text in cells.values()], sorted(spellings))
    notes.append(f"“{name}” is read as categories, each compared with “{spellings[baseline]}”.")
    return {f"{name}{spellings[level]}": column for level, column in columns.items()}
