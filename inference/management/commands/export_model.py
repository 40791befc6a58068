from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference.catalogue import KINDS
from inference.exchanging import export_version
from inference.versions import current_version, numbered_version, title_of
from workspace.commands import HomeCommand, existing_project
from workspace.errors import UserError


class Command(HomeCommand):
    help = "Write a model to a zip file that another installation can import."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--project", required=True)
        parser.add_argument("--number", type=int, help="of the version; by default the current one")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")

    def run(self, **options: Any) -> dict[str, Any]:
        project, kind, out = existing_project(options["project"]), options["kind"], options["out"]
        number = options["number"]
        version = (
            current_version(project, kind) if number is None else numbered_version(project, kind, number)
        )
        if out.suffix.lower() != ".zip":
            raise UserError("A model is written as .zip. Give such a file name.")
        try:
            with out.open("wb") as file:
                export_version(version, file)
        except OSError as error:
            raise UserError(f"{out} could not be written: {error.strerror}.") from error
        return {"out": str(out), "model": title_of(version)}

    def describe(self, result: dict[str, Any]) -> str:
        return f"Wrote {result['model']} to {result['out']}."
