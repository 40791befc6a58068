from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference.exchanging import import_version
from inference.versions import describe_version
from workspace.commands import HomeCommand, named_project
from workspace.errors import UserError


class Command(HomeCommand):
    help = "Add a model that another installation exported, as a new version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--project", required=True)

    def run(self, **options: Any) -> dict[str, Any]:
        try:
            file = options["file"].open("rb")
        except OSError as error:
            raise UserError(f"{options['file']} could not be read: {error.strerror}.") from error
        with file:
            return describe_version(import_version(named_project(options["project"]), file))

    def describe(self, result: dict[str, Any]) -> str:
        warning = " (trained on synthetic slides)" if result["synthetic"] else ""
        return "\n".join([f"Imported as {result['title']}{warning}.", result["verdict"], *result["notes"]])
