from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.importing import import_annotations
from slides.models import Slide
from workspace.commands import HomeCommand


class Command(HomeCommand):
    help = "Store the shapes of a QuPath GeoJSON file as expert marks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--slide", required=True, metavar="ID")
        parser.add_argument("--label", default="", help="the label for shapes that have none")

    def run(self, **options: Any) -> dict[str, Any]:
        return import_annotations(
            Slide.named(options["slide"]), options["file"], None, options["label"].strip()
        )

    def describe(self, result: dict[str, Any]) -> str:
        return "\n".join(
            [f"Imported {result['imported']}, skipped {len(result['skipped'])}.", *result["skipped"]]
        )
