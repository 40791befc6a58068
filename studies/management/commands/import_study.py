from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from slides.calibration import read_mpp
from studies.importing.logs import TIME_UNITS
from studies.importing.storing import Choices, import_study
from studies.models import Study
from studies.schemes import Scheme
from workspace.commands import HomeCommand, named_project
from workspace.errors import UserError
from workspace.models import Project


class Command(HomeCommand):
    help = "Import an earlier reader study: a sheet of readings, and viewport logs or QuPath recordings."
    said = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", type=Path, nargs="+", metavar="PATH", help="CSV, TSV or xlsx files, zips or folders")
        add("--project", required=True)
        add("--title", help="by default, the name of the first file")
        add("--scheme", choices=[scheme.value for scheme in Scheme], help="what makes a reading correct")
        add("--time-unit", choices=TIME_UNITS, help="for a log whose heading does not say")
        add("--mpp", help="microns per pixel of slides that are not in the project")

    def run(self, **options: Any) -> Any:
        title = " ".join((options["title"] or options["paths"][0].resolve().stem).split())
        if not 0 < len(title) <= 200 or not title.isprintable():
            raise UserError("Give the study a --title of up to 200 plain characters.")
        mpp = read_mpp(options["mpp"]) if options["mpp"] else None
        choices = Choices(options["scheme"] or "", options["time_unit"] or "", mpp)
        with transaction.atomic():
            before = Project.objects.count()
            project = named_project(options["project"])
            is_new = Project.objects.count() > before
        try:
            report = import_study(Study(project=project, title=title), options["paths"], choices, self.tell)
        except BaseException:
            if is_new:
                project.delete()
            raise
        for note in report["notes"]:
            self.stderr.write(note)
        return report

    def tell(self, share: float, message: str) -> None:
        if message != self.said:
            self.said = message
            self.stderr.write(message)

    def describe(self, result: Any) -> str:
        return f"Imported “{result['title']}”. " + " ".join(
            f"{name.capitalize()}: {result[name]:,}." for name in ("readers", "cases", "readings", "events")
        )
