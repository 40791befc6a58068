from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.formats.reading import FORMATS
from annotations.import_plan import CELLS, FITS, ORIGINS, Choices
from annotations.importing import import_annotations
from slides.models import Slide
from workspace.commands import HomeCommand
from workspace.errors import UserError


class Command(HomeCommand):
    help = f"Store the shapes of a file as expert marks: {FORMATS}."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path)
        add("--slide", required=True, metavar="ID")
        add("--label", default="", help="the label for shapes that have none")
        add("--complete", action="store_true", help="all of their kind on the slide are marked")
        add("--map", action="append", default=[], metavar="NAME=LABEL", help="give these shapes that label")
        add("--roi", action="append", default=[], metavar="NAME", help="import these shapes as ROIs")
        add("--skip", action="append", default=[], metavar="NAME", help="leave these shapes out")
        add("--cells", choices=CELLS, default="", help="store these as a set of cells, which trains no model")
        add("--origin", choices=ORIGINS, default="", help="count from the scanned area or the whole image")
        add("--fit", choices=FITS, default="", help="for a file made for an image of another size")
        add("--centre", type=float, nargs=2, metavar=("X", "Y"), help="for NDPA: the scan's offsets in nm")
        add("--keep-outside", action="store_true", help="also store shapes that lie outside the slide")

    def run(self, **options: Any) -> dict[str, Any]:
        if not all("=" in pair for pair in options["map"]):
            raise UserError('Write --map as NAME=LABEL, such as --map "Tumor=Dermal melanoma nest".')
        choices = Choices(
            labels=dict(pair.rsplit("=", 1) for pair in options["map"]),
            rois=options["roi"],
            **{
                name: options[name]
                for name in ("label", "skip", "complete", "origin", "fit", "centre", "keep_outside", "cells")
            },
        )
        return import_annotations(Slide.named(options["slide"]), options["file"], None, choices)

    def describe(self, result: dict[str, Any]) -> str:
        cells = f" and {result['cells']:,} cells" if result["cells"] else ""
        total = (
            f"{result['format']}: imported {result['imported']:,}{cells}, skipped {len(result['skipped']):,}."
        )
        skipped = [f"Shape {each['shapes']}: {each['reason']}" for each in result["skipped_by_reason"]]
        return "\n".join([total, *skipped, *result["notes"]])
