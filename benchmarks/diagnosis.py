"""The diagnosis model on a synthetic cohort, through the commands. It says nothing of real tissue.

The first run draws the slides, trains a segmentation model and extracts features, all kept under .bench.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any
from uuid import uuid4

from benchmarks.cohort import COHORT, FOLDER, NEWCOMER, Member

ROOT = Path(__file__).resolve().parents[1]
PROJECT = "Cohort"
SEEDS = int(os.getenv("SEEDS", "5"))
DEFAULT_MASKS = "EPN,DMN-M"
SEGMENTATION_STEPS = 120
TARGET_F = 0.85
# Always naming the commonest class scores 0.30, and 120 cases put 0.08 on that at the 95% level.
CHANCE = 0.38
TARGET_SECONDS = 180
MOST_GROWTH = 1.1


@dataclass(frozen=True)
class Training:
    version: dict[str, Any]
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def test(self, measure: str = "f_score") -> float:
        return float(self.version["scores"]["test"]["details"][measure])


def train(kind: str, *options: object) -> Training:
    command = [sys.executable, ROOT / "manage.py", "train", kind, "--project", PROJECT, "--json", *options]
    started = time.monotonic()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    spent = usage.ru_utime + usage.ru_stime
    return Training(json.loads(output), time.monotonic() - started, spent, usage.ru_maxrss / 1024)


def train_diagnosis(masks: str, seed: int = 0, architecture: str = "scatnet") -> Training:
    return train(
        "diagnosis", "--seed", seed, "--set", f"masks={masks}", "--set", f"architecture={architecture}"
    )


def enrol(member: Member) -> None:
    """Add the slide with its ROI, any marks, and its place in the split."""
    from django.db import transaction

    from annotations.models import Shape
    from annotations.operations import add_in_bulk
    from slides.importing import add_slide
    from workspace.commands import named_project

    project, truth = named_project(PROJECT), member.truth()
    if project.slides.filter(name=member.path.name, shapes__isnull=False).exists():
        return
    slide, _ = add_slide(project, member.path)
    labels = {label.code: label for label in project.labels.all()}
    marks = [Shape(uid=uuid4(), label=labels[code], geometry=stroke) for code, stroke in truth["marks"]]
    with transaction.atomic():
        slide.case.patient.split = member.split
        slide.case.patient.save()
        add_in_bulk(slide, None, [*marks, Shape(uid=uuid4(), kind=Shape.Kind.ROI, geometry=truth["roi"])])


def diagnose(references: Mapping[Member, Member]) -> None:
    """Give each member the diagnosis of its value, and all others none."""
    from workspace.commands import named_project

    project = named_project(PROJECT)
    project.cases.update(diagnosis=None)
    for member, like in references.items():
        diagnosis = project.diagnoses.get(name=like.truth()["diagnosis"])
        project.cases.filter(slides__name=member.path.name).update(diagnosis=diagnosis)


def prepare() -> None:
    import django

    django.setup()
    from inference.live.storing import feature_store
    from workspace.commands import migrate_home, named_project

    migrate_home()
    for member in [*COHORT, NEWCOMER]:
        enrol(member)
    diagnose({each: each for each in COHORT})
    project = named_project(PROJECT)
    project.model_versions.filter(kind="diagnosis").delete()
    newcomer = project.slides.get(name=NEWCOMER.path.name)
    shutil.rmtree(feature_store().folder / str(newcomer.pk), ignore_errors=True)
    if not project.model_versions.filter(kind="segmentation").exists():
        train("segmentation", "--steps", SEGMENTATION_STEPS)


def measure() -> bool:
    prepare()
    print(
        "| Synthetic test cases | Mean F-score | Least | Most | Median |\n| --- | ---: | ---: | ---: | ---: |"
    )
    means = []
    for title, masks, architecture, seeds in [
        ("ScATNet, EPN + DMN-M", DEFAULT_MASKS, "scatnet", SEEDS),
        ("ScATNet, no masks", "", "scatnet", SEEDS),
        ("Attention MIL, no masks, one seed", "", "mil", 1),
    ]:
        scores = [train_diagnosis(masks, seed, architecture).test() for seed in range(seeds)]
        means.append(fmean(scores))
        row = " | ".join(f"{each(scores):.3f}" for each in (fmean, min, max, median))
        print(f"| {title} | {row} |", flush=True)

    diagnose({each: each for each in [*COHORT, NEWCOMER]})
    retrained = train_diagnosis(DEFAULT_MASKS)
    diagnose({each: each for each in COHORT if each.seed % 1000 < 16})
    small = train_diagnosis(DEFAULT_MASKS)
    learning = [each for each in COHORT if each.split != "test"]
    mixed = dict(zip(learning, random.Random(0).sample(learning, len(learning)), strict=True))
    diagnose({each: each for each in COHORT} | mixed)
    whole = train_diagnosis(DEFAULT_MASKS)

    # Neither of these two extracts features, whose memory the `features` benchmark measures.
    shuffled, growth = whole.test(), whole.peak_mb / small.peak_mb
    results = {
        f"F-score with the default masks {means[0]:.3f} (target {TARGET_F} or more)": means[0] >= TARGET_F,
        f"With shuffled labels {shuffled:.3f} (target {CHANCE} or less)": shuffled <= CHANCE,
        f"Retraining after one new case {retrained.seconds:.0f} s, {retrained.cpu_seconds:.0f} CPU s "
        f"(target under {TARGET_SECONDS} s)": retrained.seconds < TARGET_SECONDS,
        f"Peak memory {small.peak_mb:.0f} MB for 64 slides and {whole.peak_mb:.0f} MB for 240 "
        f"(target {MOST_GROWTH}x or less)": growth <= MOST_GROWTH,
    }
    print("", *(f"{line}: {'met' if met else 'missed'}." for line, met in results.items()), sep="\n")
    return all(results.values())


def main() -> bool:
    """In a process of its own, whose home is the cohort's."""
    own = {"SKINAPP_HOME": str(FOLDER / "home"), "DJANGO_SETTINGS_MODULE": "skinapp.settings"}
    foreign = ("DATABASE_URL", "REDIS_URL", "SKINAPP_ENCODER")
    environment = {"OMP_NUM_THREADS": "2"} | {k: v for k, v in os.environ.items() if k not in foreign} | own
    command = [sys.executable, "-m", "benchmarks.diagnosis"]
    return subprocess.run(command, env=environment | {"CUDA_VISIBLE_DEVICES": ""}, cwd=ROOT).returncode == 0


if __name__ == "__main__":
    sys.exit(not measure())
