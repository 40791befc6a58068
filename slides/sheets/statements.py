"""What the rows of a sheet say about each slide and case, and where they contradict each other."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from slides.sheets import references
from slides.sheets.columns import MEANINGS, Column, meaning_of
from slides.sheets.holdings import SLIDE_FIELDS, Holdings, Key, SlideNames, Spellings, folded
from slides.sheets.references import References
from slides.sheets.report import Choices, Remarks
from slides.sheets.tables import Table
from slides.sheets.values import Values, is_blank
from workspace.errors import UserError


@dataclass(slots=True)
class Statement:
    """All that is said about one slide or case."""

    rows: list[int] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)


def read_columns(table: Table, choices: Choices) -> list[Column]:
    """Every column, in order, with the meaning that its heading or the user gives it."""
    from openpyxl.utils import get_column_letter

    examples = [""] * max(len(table.header), *(len(cells) for _, cells in table.rows))
    for _, cells in reversed(table.rows):
        for index, cell in enumerate(cells):
            if cell:
                examples[index] = cell
    headings = table.header + [""] * (len(examples) - len(table.header))
    columns = [
        Column(get_column_letter(index), heading[:100], meaning_of(heading), example[:100])
        for index, (heading, example) in enumerate(zip(headings, examples, strict=True), 1)
    ]
    for name, meaning in choices.columns.items():
        if meaning and meaning not in MEANINGS:
            raise UserError(f"A column cannot mean “{meaning}”. Use one of: {', '.join(MEANINGS)}.")
        by_letter = [column for column in columns if column.letter == name]
        named = by_letter or [column for column in columns if column.heading.casefold() == name.casefold()]
        if not named:
            raise UserError(f"The sheet has no column “{name}”.")
        named[0].meaning = meaning
    return columns


def column_problems(columns: list[Column], scheme: str) -> Remarks:
    problems = Remarks()
    meanings = {column.meaning for column in columns if column.example}
    for meaning, title in MEANINGS.items():
        same = [f"{c.letter} (“{c.heading}”)" for c in columns if c.meaning == meaning and c.example]
        if len(same) > 1:
            problems.add(f"Columns {' and '.join(same)} each mean {title}. Leave all but one out.")
    if not meanings & {"slide", "case"}:
        problems.add("No column names the slides or the cases. Say which one does, or head it “Slide”.")
    stated = {references.COLUMNS.get(meaning) for meaning in meanings} - {None, ""}
    if scheme and stated and scheme not in stated and "class" not in meanings:
        problems.add("The class column's heading states another scheme than the one that was chosen.")
    return problems


class Statements:
    def __init__(self, table: Table, columns: list[Column], holdings: Holdings, choices: Choices) -> None:
        self.slides: defaultdict[Key, Statement] = defaultdict(Statement)
        # By the case's name after the import.
        self.cases: defaultdict[str, Statement] = defaultdict(Statement)
        self.problems, self.notes, self.not_found = Remarks(), Remarks(), Remarks()
        self.references = References(holdings.diagnoses, choices)
        self._values = Values(sorted({slide.stain for slide in holdings.slides.values()}))
        self._spellings = {
            "case": Spellings(case.name for case in holdings.cases.values()),
            "patient": Spellings(patient.code for patient in holdings.patients.values()),
        }
        self._holdings, self._names = holdings, SlideNames(holdings.slides)
        self._places = {c.meaning: index for index, c in enumerate(columns) if c.meaning and c.example}

        rows = []
        for number, cells in table.rows:
            if not table.worksheet and any(cells[len(table.header) :]):
                self.problems.add(
                    "There are more cells than headings. Put text with commas in quotes.", number
                )
                continue
            row = {meaning: cells[index] for meaning, index in self._places.items() if index < len(cells)}
            rows.append((number, row, *self._read_slide(number, row)))
        # A row without a slide can still describe a case that has one.
        existing = {case.name for case in holdings.cases.values()}
        existing -= {holdings.cases[slide.case].name for slide in holdings.slides.values()}
        existing.update(self.case_of(key) for key in holdings.slides)
        for number, row, case, missing in rows:
            if missing or (case and case not in existing):
                self.not_found.add((missing or case)[:255], number)
            if case in existing:
                self._read_case(number, row, case)

    def case_of(self, slide: Key) -> str:
        """The name of the slide's case after the import."""
        said = self.slides.get(slide)
        name: str = (said and said.values.get("case")) or ""
        return name or self._holdings.cases[self._holdings.slides[slide].case].name

    def _value(self, number: int, row: dict[str, str], meaning: str) -> Any:
        if not (text := row.get(meaning)):
            return None
        try:
            value = self._values.read(meaning, text)
        except UserError as error:
            self.problems.add(str(error), number)
            return None
        return self._spellings[meaning].of(str(value)) if value and meaning in self._spellings else value

    def _say(self, about: str, said: Statement, number: int, values: dict[str, Any]) -> None:
        said.rows.append(number)
        for meaning, value in values.items():
            if value is None or (first := said.values.setdefault(meaning, value)) == value:
                continue
            if folded(str(first)).rstrip(".") != folded(str(value)).rstrip("."):
                message = f"{about} has more than one {meaning}: “{first}” and “{value}”."
                self.problems.add(message, *([] if message in self.problems else said.rows[:1]), number)

    def _read_slide(self, number: int, row: dict[str, str]) -> tuple[str, str]:
        """Return the row's case, and the name of its slide if the project does not have it."""
        case, text = self._value(number, row, "case") or "", row.get("slide", "")
        if is_blank(text):
            if is_blank(row.get("case", "")):
                self.notes.add("Left out, since no slide or case is named.", number)
            return case, ""
        try:
            key = self._names.find(text)
        except UserError as error:
            self.problems.add(str(error), number)
            return "", ""
        if key is None and not case and folded(text).rstrip(":") in ("total", "sum"):
            self.notes.add("Left out as a row of totals.", number)
            return "", ""
        if key is None:
            return case, text
        values = {meaning: self._value(number, row, meaning) for meaning in SLIDE_FIELDS}
        about = f"The slide “{self._holdings.slides[key].name}”"
        self._say(about, self.slides[key], number, {"case": case or None, **values})
        if not case and "case" in self._places:
            self.notes.add("No case is given, so the slide stays in the case that it has.", number)
        return self.case_of(key), ""

    def _read_case(self, number: int, row: dict[str, str], case: str) -> None:
        values = {m: self._value(number, row, m) for m in ("patient", "site", "procedure", "age", "sex")}
        if cells := tuple((m, row[m]) for m in references.COLUMNS if m in row and not is_blank(row[m])):
            reference = self.references.read(cells)
            if reference.problem:
                self.problems.add(reference.problem, number)
            if reference.question:
                reference.question.rows.append(number)
            if reference.entry:
                values["class" if reference.class_only else "diagnosis"] = reference.entry.name
        self._say(f"The case “{case}”", self.cases[case], number, values)
