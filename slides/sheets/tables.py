"""A CSV file or a workbook as rows of text under a header."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import charset_normalizer

from slides.sheets.columns import header_score
from workspace.errors import UserError

MAX_BYTES = 20 * 2**20
MAX_UNPACKED_BYTES = 150 * 2**20
MAX_ROWS = 100_000
MAX_COLUMNS = 200
MAX_CELLS = 5_000_000
MAX_WORKSHEETS = 50
HEADER_WITHIN = 30
TOO_BIG = f"The file is larger than {MAX_BYTES // 2**20} MB. Split it, or remove pictures and other sheets."

Row = tuple[int, list[str]]
"""A row's number as a spreadsheet shows it, and its cells."""
HeaderScore = Callable[[Sequence[str]], tuple[int, int]]
"""Ranks a row as the header. The best one also picks the separator and the worksheet."""


class Date(str):
    """A cell that the workbook holds as a date, whatever was typed into it."""


@dataclass
class Table:
    header: list[str]
    rows: list[Row]
    # The sheet that was read, and all of them. A CSV file has none.
    worksheet: str = ""
    worksheets: list[str] = field(default_factory=list)


def read_table(data: bytes, worksheet: str = "", score: HeaderScore = header_score) -> Table:
    if len(data) > MAX_BYTES:
        raise UserError(TOO_BIG)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError("This is an old Excel file, or has a password. Save it as xlsx or CSV, without one.")
    return (
        _read_workbook(data, worksheet, score) if data.startswith(b"PK\x03\x04") else _read_csv(data, score)
    )


def _filled(lines: Iterable[list[str]]) -> Iterator[Row]:
    cells = rows = 0
    for number, line in enumerate(lines, 1):
        cells += len(line) + 1
        if any(line):
            rows += 1
            if any(line[MAX_COLUMNS:]):
                raise UserError(f"Row {number} has more than {MAX_COLUMNS} columns. Remove the unused ones.")
            yield number, line[:MAX_COLUMNS]
        if rows > MAX_ROWS + HEADER_WITHIN or cells > MAX_CELLS:
            raise UserError(f"The sheet has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it.")


def _best_score(lines: Iterable[list[str]], score: HeaderScore) -> tuple[int, int]:
    best = (0, 0)
    # What is wrong with the chosen reading is reported when all of it is read.
    with suppress(UserError):
        for _, cells in islice(_filled(lines), HEADER_WITHIN):
            best = max(best, score(cells))
    return best


def _under_header(rows: list[Row], score: HeaderScore) -> Table:
    start = max(range(len(rows))[:HEADER_WITHIN], key=lambda at: score(rows[at][1]), default=0)
    if len(rows) < start + 2:
        raise UserError("The sheet has no rows under a header. Put headings first, and the data below them.")
    header = rows[start][1]
    return Table(header, [row for row in rows[start + 1 :] if row[1] != header])


def tidy(text: str) -> str:
    if not text.isprintable():
        text = "".join(c for c in text if c.isprintable() or c.isspace())
    return " ".join(text.split())


def require_closed_quotes(number: int, line: list[str], separator: str) -> None:
    """An open quotation mark swallows the rows below it without an error."""
    if line and "\n" in line[-1] and line[-1].count(separator) >= max(2, len(line) - 1):
        raise UserError(f"Row {number} opens a quotation mark and does not close it.")


def _read_csv(data: bytes, score: HeaderScore) -> Table:
    decoded = charset_normalizer.from_bytes(data, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
    text = str(decoded.best() or "\0")
    if "\0" in text:
        raise UserError("The file cannot be read as a spreadsheet. Save it as xlsx, or as CSV in UTF-8.")

    def lines(separator: str) -> Iterator[list[str]]:
        number = 0
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            for number, line in enumerate(reader, 1):
                require_closed_quotes(number, line, separator)
                yield [tidy(cell) for cell in line]
        except csv.Error:
            raise UserError(f"Row {number + 1} opens a quotation mark and does not close it.") from None

    separator = max(",;\t|", key=lambda separator: _best_score(lines(separator), score))
    return _under_header(list(_filled(lines(separator))), score)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return Date(str(value).removesuffix(" 00:00:00"))
    # Past 15 digits Excel has rounded the number. As a float, it is later refused as a name.
    if not isinstance(value, bool) and abs(value) < 1e15 and value == int(value):
        # A format such as 00000 shows the zeros that the number has lost.
        shown = cell.number_format
        return str(int(value)).zfill(0 if shown.strip("0") else len(shown))
    return f"{value:.14E}" if abs(value) >= 1e15 else str(value)


def _read_workbook(data: bytes, wanted: str, score: HeaderScore) -> Table:
    def lines(sheet: Any) -> Iterator[list[str]]:
        # Some programs state a wrong size, which would cut rows off.
        sheet.reset_dimensions()
        return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())

    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UserError(
                    f"The workbook unpacks to over {MAX_UNPACKED_BYTES // 2**20} MB. Save it as CSV."
                )
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets: dict[str, Any] = {s.title: s for s in book.worksheets if s.sheet_state == "visible"}
            if len(sheets) > MAX_WORKSHEETS:
                raise UserError(f"The workbook has over {MAX_WORKSHEETS} sheets. Save one of them by itself.")
            name = wanted or max(sheets, key=lambda name: _best_score(lines(sheets[name]), score))
            if name not in sheets:
                raise UserError(f"The workbook has no sheet “{name}”. It has: {', '.join(sheets)}.")
            rows = list(_filled(lines(sheets[name])))
            # openpyxl leaves merged cells out when it streams a sheet.
            _fill_merged(dict(rows), archive.read(sheets[name]._worksheet_path))
    except UserError:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip, XML or cell readers.
        raise UserError(
            "The file is damaged or is not an xlsx workbook. Save it again as xlsx or CSV."
        ) from error
    table = _under_header(rows, score)
    table.worksheet, table.worksheets = name, list(sheets)
    return table


def _fill_merged(rows: dict[int, list[str]], sheet_xml: bytes) -> None:
    """A cell that is merged over a case's rows holds for each of them."""
    from openpyxl.utils import range_boundaries

    filled = 0
    for area in re.finditer(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', sheet_xml):
        left, top, _, bottom = (edge or 0 for edge in range_boundaries(area[1].decode()))
        filled += max(0, bottom - top)
        if filled > MAX_CELLS:
            raise UserError(f"The sheet has more than {MAX_CELLS:,} merged cells. Save it as CSV.")
        if value := rows.get(top, [])[left - 1 : left]:
            for cells in filter(None, map(rows.get, range(top + 1, bottom + 1))):
                cells += [""] * (left - len(cells))
                cells[left - 1] = value[0]
