"""What a caller can choose about an import, and what it is told."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from slides.diagnoses.classes import Entry
from slides.sheets.columns import Column


@dataclass
class Choices:
    scheme: str = ""
    worksheet: str = ""
    # A column's heading or letter, and its meaning. An empty meaning leaves the column out.
    columns: dict[str, str] = field(default_factory=dict)
    # A text in the sheet, and the listed diagnosis that it means. An empty one sets no diagnosis.
    diagnoses: dict[str, str] = field(default_factory=dict)
    add: list[Entry] = field(default_factory=list)
    skip_unknown: bool = False


def name_rows(rows: Iterable[int], most: int = 12) -> str:
    """Such as "Rows 2-5, 9"."""
    numbers = sorted(set(rows))
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most])
    more = sum(map(len, runs[most:]))
    return f"Row{'s' if len(numbers) > 1 else ''} {shown}" + (f" and {more:,} more" if more else "")


@dataclass
class Remark:
    message: str
    rows: list[int]

    def __str__(self) -> str:
        return f"{name_rows(self.rows)}: {self.message}" if self.rows else self.message


class Remarks(dict[str, Remark]):
    """Each message once, with all of its rows."""

    def add(self, message: str, *rows: int) -> None:
        self.setdefault(message, Remark(message, [])).rows.extend(rows)


@dataclass
class Question:
    """A diagnosis that the list does not settle."""

    text: str
    reason: str
    candidates: list[str]
    # Whether an answer is kept as a synonym. That of a hedge or a bare "melanoma" is not.
    remembered: bool
    answered: bool
    rows: list[int] = field(default_factory=list)

    @property
    def where(self) -> str:
        return name_rows(self.rows, most=4)


@dataclass
class Change:
    what: str
    old: str
    new: str


@dataclass
class CaseResult:
    name: str
    patient: str
    diagnosis: str | None
    site: str
    procedure: str
    age: int | None
    sex: str
    slides: list[str]
    changes: list[Change]


@dataclass
class Report:
    imported: bool = False
    rows: int = 0
    worksheet: str = ""
    worksheets: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    # Whether the sheet has class numerals whose scheme it does not state.
    uses_scheme: bool = False
    questions: list[Question] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    # Slides and cases that the project does not have yet. Each message is the name in the sheet.
    not_found: list[Remark] = field(default_factory=list)
    cases: list[CaseResult] = field(default_factory=list)
    changed_cases: int = 0
    moved_slides: int = 0
    new_diagnoses: list[str] = field(default_factory=list)
    new_synonyms: dict[str, str] = field(default_factory=dict)

    @property
    def obstacles(self) -> list[Remark]:
        """Everything that stops the import."""
        asked = [Remark(f"“{q.text[:200]}” {q.reason}.", q.rows) for q in self.questions if not q.answered]
        return self.problems + asked

    @property
    def changes_anything(self) -> bool:
        return bool(self.changed_cases or self.new_diagnoses or self.new_synonyms)

    def document(self) -> dict[str, Any]:
        """The report as JSON values. `dataclasses.asdict` takes seconds on a large sheet."""
        document: dict[str, Any] = json.loads(json.dumps(self, default=vars))
        return document

    def refusal(self) -> str:
        first, *others = self.obstacles
        return f"{first}{f' Other problems: {len(others):,}.' if others else ''} Nothing was changed."
