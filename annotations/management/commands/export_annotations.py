from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotations.exporting import SUFFIXES, export_project, export_slide
from slides.models import Slide
from workspace.commands import HomeCommand
from workspace.errors import UserError
from workspace.models import Project


class Command(HomeCommand):
    help = "Write the shapes of a slide to a file, or those of a project to a zip."

    def add_arguments(self, parser: ArgumentParser) -> None:
        scope = parser.add_mutually_exclusive_group(required=True)
        scope.add_argument("--slide", metavar="ID")
        scope.add_argument("--project", metavar="NAME")
        parser.add_argument("--format", choices=SUFFIXES, default="geojson")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE")
        parser.add_argument(
            "--downsample", type=float, help="for a mask: slide pixels across each of its own"
        )

    def run(self, **options: Any) -> dict[str, Any]:
        wanted = {name: options[name] for name in ("format", "out", "downsample")}
        if options["slide"] is not None:
            return export_slide(Slide.named(options["slide"]), None, **wanted)
        if project := Project.objects.filter(name__iexact=options["project"].strip()).first():
            return export_project(project, None, **wanted)
        raise UserError(f"There is no project called “{options['project']}”.")

    def describe(self, result: dict[str, Any]) -> str:
        return "\n".join([f"Wrote {' and '.join(result['files'])}.", *result["notes"]])
