from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from slides.diagnoses.classes import SCHEMES, Entry
from slides.sheets.importing import import_sheet
from slides.sheets.report import Choices
from slides.sheets.tables import MAX_BYTES
from workspace.commands import HomeCommand, named_project
from workspace.errors import UserError

MOST_LINES = 100


def pair(text: str) -> tuple[str, str]:
    left, sign, right = text.rpartition("=")
    if not sign:
        raise ArgumentTypeError("write it with an equals sign")
    return left.strip(), right.strip()


class Command(HomeCommand):
    help = "Group slides into cases and patients, and set their diagnoses, from a CSV or xlsx file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("sheet", type=Path, metavar="SHEET")
        add("--project", required=True)
        add("--preview", action="store_true", help="report what would change, and change nothing")
        add(
            "--scheme",
            type=lambda text: text.removesuffix(".0"),
            choices=SCHEMES,
            help="the MPATH-Dx version of class numerals",
        )
        add("--worksheet", default="", help="the sheet of a workbook to read")
        many: dict[str, Any] = {"action": "append", "default": []}
        add("--column", **many, type=pair, metavar="HEADING=MEANING", help="no meaning leaves it out")
        add(
            "--diagnosis",
            **many,
            type=pair,
            metavar="TEXT=NAME",
            help="the listed diagnosis that a text means",
        )
        add("--add", **many, metavar="NAME", help="add a diagnosis that is not melanocytic to the list")
        add("--skip-unknown", action="store_true", help="set no diagnosis where it is not understood")

    def run(self, **options: Any) -> Any:
        try:
            with options["sheet"].open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise UserError(f"{options['sheet']} cannot be read: {error.strerror}.") from None
        choices = Choices(
            scheme=options["scheme"] or "",
            worksheet=options["worksheet"],
            columns={heading: meaning.lower() for heading, meaning in options["column"]},
            diagnoses=dict(options["diagnosis"]),
            add=[Entry(name) for name in options["add"]],
            skip_unknown=options["skip_unknown"],
        )
        report = import_sheet(named_project(options["project"]), data, choices, preview=options["preview"])

        if len(report.worksheets) > 1:
            self.stderr.write(f"Only the sheet “{report.worksheet}” was read. --worksheet chooses another.")
        if unused := [column.heading or column.letter for column in report.columns if not column.meaning]:
            self.stderr.write(f"Columns left out (see --column): {', '.join(unused)}")
        self.tell([*map(str, report.notes)])
        self.tell([f"{name} is not in the project yet." for name in report.not_found])
        if obstacles := report.obstacles:
            hints = " See --scheme." if report.uses_scheme and not choices.scheme else ""
            if not all(question.answered for question in report.questions):
                hints += " See --diagnosis, --add and --skip-unknown."
            if len(obstacles) == 1:
                raise UserError(f"{obstacles[0]}{hints} Nothing was changed.")
            self.tell([*map(str, obstacles)])
            raise UserError(
                f"The sheet has the {len(obstacles):,} problems above.{hints} Nothing was changed."
            )
        return report.document()

    def tell(self, lines: list[str]) -> None:
        for line in lines[:MOST_LINES]:
            self.stderr.write(line)
        if len(lines) > MOST_LINES:
            self.stderr.write(f"… and {len(lines) - MOST_LINES:,} more.")

    def describe(self, result: Any) -> str:
        verb = "Changed" if result["imported"] else "Would change"
        return (
            f"{verb} {result['changed_cases']:,} of the sheet's {len(result['cases']):,} cases. "
            f"Slides regrouped: {result['moved_slides']:,}. Not in the project: {len(result['not_found']):,}."
        )
