"""The columns of a mixed model, from a CSV file or a workbook."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from slides.sheets.numbers import Numbers, is_number
from slides.sheets.tables import Table, read_table
from slides.sheets.values import is_blank, without_decimal
from studies.statistics.factors import indicators
from studies.statistics.glmm import MAX_PREDICTORS
from workspace.errors import UserError

_TRUTHS = {
    **dict.fromkeys(["1", "yes", "y", "true", "correct", "right"], 1.0),
    **dict.fromkeys(["0", "no", "n", "false", "incorrect", "wrong"], 0.0),
}
_WITH_UNIT = re.compile(r"([-+]?[\d.,]+) ?([^\d.,\s]\D*)")


@dataclass
class ModelColumns:
    outcome: list[float]
    fixed: dict[str, list[float]]
    random: dict[str, list[str]]
    notes: list[str]


def read_model_columns(data: bytes, outcome: str, fixed: list[str], random: list[str]) -> ModelColumns:
    """Rows that lack one of the values are left out, and the notes say so."""
    names = [outcome, *fixed, *random]
    keys = set(map(_key, names))
    if len(keys) < len(names):
        raise UserError("A column is named twice. Each can be the outcome, a predictor or a grouping.")

    def score(cells: Sequence[str]) -> tuple[int, int]:
        known = keys & set(map(_key, cells))
        return (len(known), 0) if known else (0, sum(map(bool, cells)))

    table = read_table(data, score=score)
    places = [_place(table, name) for name in names]
    complete, gaps = {}, []
    for number, cells in table.rows:
        if any(cells[len(table.header) :]):
            raise UserError(f"Row {number} has more cells than the header. Look for a stray separator in it.")
        chosen = [cells[place] if place < len(cells) else "" for place in places]
        # SAS and Stata write a missing number as a point.
        if any(is_blank(cell) or cell == "." for cell in chosen):
            gaps.append(number)
        else:
            complete[number] = chosen
    columns = {name: {row: cells[at] for row, cells in complete.items()} for at, name in enumerate(names)}
    columns |= {name: _without_unit(name, columns[name]) for name in fixed}
    every_cell = chain(*(cells for _, cells in table.rows), *(columns[name].values() for name in fixed))
    numbers = Numbers(every_cell)
    found = ModelColumns(
        outcome=[_outcome(text, row, outcome) for row, text in columns[outcome].items()],
        fixed={},
        random={
            name: [without_decimal(text.casefold()) for text in columns[name].values()] for name in random
        },
        notes=[],
    )
    if gaps:
        listed = ", ".join(map(str, gaps[:10])) + (" and more" if gaps[10:] else "")
        found.notes.append(
            f"Left out for a missing value: {len(gaps):,} of {len(table.rows):,} rows ({listed})."
        )
    for name in fixed:
        _add_predictor(found, name, columns[name], numbers)
    return found


def _key(heading: str) -> str:
    return re.sub(r"[\s_.-]", "", heading.casefold())


def _place(table: Table, name: str) -> int:
    places = [at for at, heading in enumerate(table.header) if heading == name] or [
        at for at, heading in enumerate(table.header) if _key(heading) == _key(name)
    ]
    if not places:
        headings = ", ".join(filter(None, table.header))[:400]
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


def _add_predictor(found: ModelColumns, name: str, cells: dict[int, str], numbers: Numbers) -> None:
    truths = {text: value for text in set(cells.values()) if (value := _truth(text)) is not None}
    if all(text in truths for text in cells.values()):
        found.fixed[name] = [truths[text] for text in cells.values()]
    # One number among words is enough: a slip must not turn a measurement into categories.
    elif any(map(is_number, cells.values())):
        found.fixed[name] = [numbers.read(text, f"Row {row} of “{name}”") for row, text in cells.items()]
    else:
        spellings = {text.casefold(): text for text in reversed(cells.values())}
        if not 1 < len(spellings) <= MAX_PREDICTORS:
            raise UserError(
                f"“{name}” holds {len(spellings):,} different texts, such as “{min(cells.values())[:40]}”. "
                f"A predictor is numbers without units, or 2 to {MAX_PREDICTORS} categories."
            )
        baseline, columns = indicators([text.casefold() for text in cells.values()], sorted(spellings))
        found.fixed |= {f"{name}{spellings[level]}": column for level, column in columns.items()}
        found.notes.append(f"“{name}” is read as categories, each compared with “{spellings[baseline]}”.")
