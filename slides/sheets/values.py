"""One cell as the value that is stored."""

import re
from collections.abc import Iterable

from slides.sheets.tables import Date
from workspace.errors import UserError

MAX_AGE = 125
_NOTHING = {"", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "#n/a", "nan", "null", "unknown", "unk"}
_LONGEST = {"case": 255, "patient": 255, "site": 200, "procedure": 200, "block": 50, "level": 50, "stain": 50}
_SEXES = {
    **dict.fromkeys(["f", "female", "w", "woman"], "female"),
    **dict.fromkeys(["m", "male", "man"], "male"),
    **dict.fromkeys(["o", "other", "x", "diverse", "intersex", "non-binary"], "other"),
    "u": "",
}
_STAINS = [
    "H&E",
    "PAS",
    "PAS-D",
    "GMS",
    "SOX10",
    "S100",
    "Melan-A",
    "MART-1",
    "HMB-45",
    "PRAME",
    "Ki-67",
    "p16",
]
_AGE = re.compile(r"(\d{1,3})(?:[.,]\d+)? ?(?:y|yo|y/o|yrs?|years?(?: old)?)?\.?", re.ASCII)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# What Excel writes to a CSV file after it has taken "1-3" for a date, or rounded a long number.
_SAVED_DATE = re.compile(rf"\d\d?-{_MONTH}|{_MONTH}-\d\d")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_EXCEL_ERROR = re.compile(r"#(?:REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")
_FLOAT = re.compile(r"(\d+)[.,]0")


def is_blank(text: str) -> bool:
    return text.casefold() in _NOTHING


def without_decimal(text: str) -> str:
    """A column of numbers with a gap in it often comes back as 12.0."""
    found = _FLOAT.fullmatch(text)
    return found[1] if found else text


def _stain_key(text: str) -> str:
    key = re.sub(r"\band\b|\bstain\b|[\W_]", "", text.casefold())
    return "he" if key in ("hne", "hande", "hematoxylineosin", "haematoxylineosin") else key


class Values:
    def __init__(self, stains_in_use: Iterable[str]) -> None:
        # A model takes one stain by name, so each stain must have one spelling.
        self._stains = {_stain_key(name): name for name in (*stains_in_use, *_STAINS)}

    def read(self, meaning: str, text: str) -> str | int | None:
        """None for a cell that says nothing."""
        if is_blank(text) or text == "?":
            return None
        if isinstance(text, Date) or _SAVED_DATE.fullmatch(text):
            raise UserError(
                f"The {meaning} “{text}” is a date, perhaps made by Excel. "
                "Format the column as text and type the value again."
            )
        if _ROUNDED.fullmatch(text) or _EXCEL_ERROR.fullmatch(text):
            raise UserError(
                f"The {meaning} “{text}” has lost its value in Excel. "
                "Format the column as text and type the value again."
            )
        if meaning == "age":
            found = _AGE.fullmatch(text.casefold())
            if not found or int(found[1]) > MAX_AGE:
                raise UserError(f"The age “{text[:40]}” is not a number of years from 0 to {MAX_AGE}.")
            return int(found[1])
        if meaning == "sex":
            if text.casefold() not in _SEXES:
                raise UserError(f"The sex “{text[:40]}” is not understood. Write female, male or other.")
            return _SEXES[text.casefold()] or None
        if len(text) > _LONGEST[meaning]:
            raise UserError(f"The {meaning} “{text[:40]}…” is longer than {_LONGEST[meaning]} characters.")
        return (
            self._stains.setdefault(_stain_key(text), text) if meaning == "stain" else without_decimal(text)
        )
