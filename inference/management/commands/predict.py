from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from inference.catalogue import KINDS
from inference.models import Prediction
from inference.predicting import start_prediction
from inference.versions import current_version, title_of
from slides.models import Slide
from workspace.commands import HomeCommand, existing_project
from workspace.errors import UserError


class Command(HomeCommand):
    help = "Predict a slide, which may be in another project, with a project's current model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--project", required=True)
        parser.add_argument("--slide", required=True, metavar="ID")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE")

    def run(self, **options: Any) -> dict[str, Any]:
        kind, out = KINDS[options["kind"]], options["out"]
        if not kind.predicts:
            raise UserError(f"The {kind.name} predicts nothing by itself. Train a model that starts from it.")
        if out.suffix.lower() != kind.export_suffix:
            raise UserError(
                f"A {kind.name} prediction is written as {kind.export_suffix}. Give such a file name."
            )
        if not out.parent.is_dir():
            raise UserError(f"The folder {out.parent} does not exist.")
        slide = Slide.named(options["slide"])
        version = current_version(existing_project(options["project"]), kind.name)
        result = self.wait(start_prediction(slide, kind.name, version=version))
        try:
            kind.export(Prediction.named(result["prediction"]), out)
        except OSError as error:
            raise UserError(f"{out} could not be written: {error.strerror}.") from error
        return {"out": str(out), "model": title_of(version), "synthetic": version.synthetic}

    def describe(self, result: dict[str, Any]) -> str:
        warning = " (trained on synthetic slides)" if result["synthetic"] else ""
        return f"Wrote {result['out']} with {result['model']}{warning}."
