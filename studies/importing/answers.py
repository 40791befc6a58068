"""A sheet of readings: who read what, and what they answered."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from slides.sheets.numbers import Numbers
from slides.sheets.tables import Table, tidy
from slides.sheets.values import is_blank, without_decimal
from studies.importing.columns import READINGS, read_flag
from studies.measures import Measures
from workspace.errors import UserError

MAX_YEARS = 80
MAX_TEXT = 200
_NUMBERS = ("round", "position", "years", "confidence", *Measures._fields)
_FLAGS = ("correct", "arm", "certified", "simulated")
_OF_READER = ("years", "certified", "level")
_OF_CASE = ("reference", "reference_category", "set")
_LEVELS = {
    "expert": "expert|qualified( pathologist)?|(dermato)?pathologist|consultant|attending|faculty",
    "trainee": "trainee|in training|resident|registrar|fellow|student|novice",
}

Key = tuple[str, str, int]
"""A reading's reader and case, as `code_of` gives them, and its round."""


def code_of(text: str) -> str:
    """What stays of a name in any letter case, and after a spreadsheet has taken it for a number."""
    code = without_decimal(tidy(unicodedata.normalize("NFKC", text))).casefold()
    return (code.lstrip("0") or "0") if code.isdecimal() else code


@dataclass
class Sheet:
    """Each holds values by meaning, and leaves out empty cells. A reading also has its `row`."""

    readers: dict[str, dict[str, Any]] = field(default_factory=dict)
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    readings: dict[Key, dict[str, Any]] = field(default_factory=dict)
    columns: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def read_sheet(table: Table) -> Sheet:
    places = READINGS.places(table.header)
    for needed in ({"reader"}, {"case"}, {"diagnosis", "category"}):
        if not needed & places.keys():
            raise UserError(
                f"No column is headed “{max(needed)}”. Readings need a reader, a case and a diagnosis."
            )
    sheet = Sheet(columns=set(places))
    if unused := [
        heading for at, heading in enumerate(table.header) if heading and at not in places.values()
    ]:
        sheet.notes.append(f"Columns left out: {', '.join(unused)}.")
    numeric = [places[name] for name in _NUMBERS if name in places]
    numbers = Numbers(cells[at] for _, cells in table.rows for at in numeric if at < len(cells))
    for number, cells in table.rows:
        values: dict[str, Any] = {"row": number}
        for name, at in places.items():
            if at < len(cells) and not is_blank(cells[at]):
                values[name] = _value(name, cells[at], numbers, f"Row {number} of “{table.header[at]}”")
        _add(sheet, values)
    if any(each.get("confidence", 1) not in (1, 2, 3, 4) for each in sheet.readings.values()):
        sheet.notes.append("Confidence is left out, because it is not on a scale of 1 to 4.")
        for each in sheet.readings.values():
            each.pop("confidence", None)
    return sheet


def _value(name: str, text: str, numbers: Numbers, where: str) -> Any:
    if name in _FLAGS:
        return read_flag(text, where)
    if name == "level":
        for level, words in _LEVELS.items():
            if re.fullmatch(words, text, re.IGNORECASE):
                return level
        raise UserError(f"{where} holds “{text[:40]}”. Write expert or trainee.")
    if name not in _NUMBERS or (name == "confidence" and not text[0].isdigit()):
        if len(text) > MAX_TEXT:
            raise UserError(f"{where} is longer than {MAX_TEXT} characters. Shorten it.")
        return without_decimal(text)
    value = numbers.read(text, where)
    if name == "round" and value not in (1, 2):
        raise UserError(f"{where} holds “{text}”. A round is 1 or 2.")
    if name == "position" and not (value.is_integer() and 0 <= value < 10**6):
        raise UserError(f"{where} holds “{text}”, which is no place in an order. Write a whole number.")
    if value < 0 or (name == "years" and value > MAX_YEARS):
        raise UserError(f"{where} holds “{text}”, which cannot be right. Correct it, or empty it.")
    return int(value) if name in ("round", "position") else value


def _add(sheet: Sheet, values: dict[str, Any]) -> None:
    row = values["row"]
    for name in ("reader", "case"):
        if name not in values:
            raise UserError(f"Row {row} has no {name}. Fill it in, or remove the row.")
    key = (code_of(values["reader"]), code_of(values["case"]), values.get("round", 1))
    if (first := sheet.readings.setdefault(key, values)) is not values:
        raise UserError(
            f"Rows {first['row']} and {row} are both {values['reader']}'s reading of {values['case']}. "
            "Remove one, or tell them apart in a column “round”."
        )
    _agree(sheet.readers.setdefault(key[0], {"name": values["reader"]}), values, _OF_READER)
    _agree(sheet.cases.setdefault(key[1], {"name": values["case"]}), values, _OF_CASE)


def _agree(known: dict[str, Any], values: dict[str, Any], names: Iterable[str]) -> None:
    """What holds for a reader or a case need be written only once."""
    for name in names:
        if name in values and code_of(str(known.setdefault(name, values[name]))) != code_of(
            str(values[name])
        ):
            raise UserError(
                f"Row {values['row']} gives “{values[name]}” for the {name.replace('_', ' ')} "
                f"of {known['name']}, and an earlier row gives “{known[name]}”. Make them agree."
            )
