from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from slides.api.catalogue import SlideSerializer
from slides.importing import import_slides
from slides.reading import MPP_RANGE
from workspace.commands import HomeCommand, named_project
from workspace.errors import UserError


class Command(HomeCommand):
    help = "Register slide files and folders where they lie, without copying them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=_lasting_path, metavar="PATH")
        parser.add_argument("--project", required=True)
        parser.add_argument("--mpp", type=float, help="microns per pixel, for files that state no scale")

    def run(self, **options: Any) -> Any:
        mpp = options["mpp"]
        if mpp is not None and not MPP_RANGE[0] <= mpp <= MPP_RANGE[1]:
            raise UserError(f"--mpp must be between {MPP_RANGE[0]} and {MPP_RANGE[1]} microns per pixel.")
        report = import_slides(
            named_project(options["project"]),
            options["paths"],
            mpp=(mpp, mpp) if mpp else None,
            progress=lambda done, name: self.stderr.write(f"{done:4.0%} {name!a}"),
        )
        for job in report.jobs:
            try:
                self.wait(job)
            except UserError as error:
                report.problems.append(f"{job.title}: {error}")
        for slide in report.slides:
            slide.refresh_from_db()
        ready = [slide for slide in report.slides if slide.ready]
        if not ready and len(report.problems) <= 1:
            raise UserError(report.problems[0] if report.problems else "There is no slide or image there.")
        for problem in report.problems:
            self.stderr.write(f"Not added: {problem}")
        if report.problems:
            self.partial_failure = f"{len(report.problems)} of the files could not be added."
        return SlideSerializer(ready, many=True).data

    def describe(self, result: Any) -> str:
        return "\n".join(
            f"{slide['id']}  {slide['name']}  {slide['width']} x {slide['height']} px  "
            + (f"{slide['mpp'][0]:.3g} µm/px" if slide["mpp"] else "uncalibrated")
            for slide in result
        )


def _lasting_path(typed: str) -> Path:
    """A path through ".." would break once the current folder is gone. Links below it keep their names."""
    parts = Path(typed).parts
    last = max((index for index, part in enumerate(parts, 1) if part == ".."), default=0)
    return Path(*parts[:last]).resolve().joinpath(*parts[last:])
