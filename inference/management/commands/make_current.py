from argparse import ArgumentParser
from typing import Any

from inference.catalogue import KINDS
from inference.versions import describe_version, make_current, numbered_version
from workspace.commands import HomeCommand, existing_project


class Command(HomeCommand):
    help = "Choose the version of a model that makes the predictions, to promote it or to roll back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--project", required=True)
        parser.add_argument("--number", required=True, type=int, help="of the version")

    def run(self, **options: Any) -> dict[str, Any]:
        version = numbered_version(existing_project(options["project"]), options["kind"], options["number"])
        make_current(version)
        return describe_version(version)

    def describe(self, result: dict[str, Any]) -> str:
        return f"{result['title']} now makes the predictions."
