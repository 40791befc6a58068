from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize

from inference.catalogue import KINDS
from inference.models import Length, ModelVersion
from inference.training import start_training
from inference.versions import describe_version
from slides.models import Split
from workspace.commands import HomeCommand, existing_project


class Command(HomeCommand):
    help = "Train a new version of a model and wait for it. Settings not given are those of the last version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument("--project", required=True)
        length = parser.add_mutually_exclusive_group()
        length.add_argument("--length", choices=Length.values)
        length.add_argument("--steps", type=int)
        parser.add_argument("--seed", type=int)
        parser.add_argument(
            "--encoder",
            type=_encoder,
            help="version:N of the project's encoder, standard, a timm name, an hf-hub: name or a folder",
        )
        parser.add_argument("--stain", help="learn from the slides with this stain")
        parser.add_argument(
            "--set",
            action="append",
            type=_choice,
            metavar="NAME=VALUE",
            help="a setting of the kind's own; separate several values with commas",
        )

    def run(self, **options: Any) -> Any:
        settings = {name: options[name] for name in ("length", "steps", "seed", "encoder", "stain")}
        settings["choices"] = dict(options["set"]) if options["set"] else None
        job = start_training(existing_project(options["project"]), options["kind"], **settings)
        return describe_version(ModelVersion.named(self.wait(job)["id"]))

    def describe(self, result: dict[str, Any]) -> str:
        lines = [result["title"] + (" (trained on synthetic slides)" if result["synthetic"] else "")]
        for split in Split:
            if score := result["scores"].get(split):
                each = ", ".join(f"{name} {value:.3f}" for name, value in score["classes"].items())
                basis = (
                    f"{score['basis']} of {score['patients']} {split} patient{pluralize(score['patients'])}"
                )
                lines.append(f"{result['metric']} on {basis}: {score['mean']:.3f} ({each})")
        return "\n".join([*lines, result["verdict"], *result["notes"]])


def _choice(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    return name, values.split(",") if values else []


def _encoder(name: str) -> str:
    # A worker may run the job from another folder.
    return str(Path(name).resolve()) if Path(name).is_dir() else name
