"""Numbers as spreadsheets and people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5."""

import re
from collections.abc import Iterable

from workspace.errors import UserError

LARGEST = 1e100


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+"
    return re.compile(
        rf"[-+\u2212]?(?=[{decimal}]?\d)(?:{whole})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)? ?%?", re.ASCII
    )


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")


def is_number(text: str) -> bool:
    return bool(_POINT.fullmatch(text) or _COMMA.fullmatch(text))


class Numbers:
    """Reads the cells of one file. Its unambiguous numbers settle what 1,234 and 1.234 mean in it."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._marks = {
            "." if point else ","
            for text in set(cells)
            if (point := bool(_POINT.fullmatch(text))) != bool(_COMMA.fullmatch(text))
        }

    def read(self, text: str, where: str) -> float:
        """A percentage keeps its points: 58% is 58. `where` starts the message, as in "Row 7 of “age”"."""
        point, comma = _POINT.fullmatch(text), _COMMA.fullmatch(text)
        if not point and not comma:
            raise UserError(f"{where} holds “{text[:40]}”, which is not a number. Correct it, or empty it.")
        unsettled = ("," in text and len(self._marks) != 1) or ("." in text and len(self._marks) == 2)
        if point and comma and unsettled:
            raise UserError(
                f"{where} holds “{text}”, where the mark may be for decimals or for thousands. "
                "Save the numbers with a decimal point, and no mark for thousands."
            )
        if comma and (not point or self._marks == {","}):
            text = text.replace(".", "").replace(",", ".")
        value = float(re.sub("[, '\u2019%]", "", text).replace("\u2212", "-"))
        if abs(value) > LARGEST:
            raise UserError(f"{where} holds “{text[:40]}”, which is too large. Correct it, or empty it.")
        return value
