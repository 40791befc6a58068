"""Dice of `train live` from forty dabs on one real section, scored on the other, through the commands."""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.segmentation import CASES, DATA, SHARED
from skinapp import cli
from tests.live import Server

TARGET_DICE = 0.87


def own_installation(home: Path) -> Server:
    """It takes none of another installation's settings, and runs on two cores."""
    server = Server(
        home, env={"OMP_NUM_THREADS": os.getenv("OMP_NUM_THREADS", "2"), "CUDA_VISIBLE_DEVICES": ""}
    )
    for name in ("DATABASE_URL", "REDIS_URL", "SKINAPP_ENCODER"):
        server.env.pop(name, None)
    return server


def command(*arguments: object) -> Any:
    sys.argv[1:] = [*map(str, arguments), "--json"]
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as errors:
        try:
            cli.main()
        except SystemExit:
            raise RuntimeError(errors.getvalue()) from None
    return json.loads(printed.getvalue())


def add_section(case: str, project: str, dabs: int = 0) -> str:
    [slide] = command("import_slides", DATA / f"{case}.tif", "--project", project, "--mpp", 0.5)
    if dabs:
        command("import_annotations", DATA / f"{case}.dabs{dabs}.geojson", "--slide", slide["id"])
    return str(slide["id"])


def measure(mask: Path) -> bool:
    print("| Trained on | Dabs | Scored on | Mean Dice | Training (s) |\n| --- | --- | --- | --- | --- |")
    results, unseen = [], {case: add_section(case, "Unseen") for case in CASES}
    for dabs, (trained, scored) in product((1, 2, 3), (CASES, CASES[::-1])):
        project = f"{trained} {dabs}"
        add_section(trained, project, dabs)
        started = time.monotonic()
        command("train", "live", "--project", project)
        seconds = time.monotonic() - started
        command("predict", "live", "--project", project, "--slide", unseen[scored], "--out", mask)
        scorer = [SHARED / "tools" / "score_skin_layers.py", mask, DATA / f"{scored}.truth.png"]
        results.append(float(subprocess.check_output([sys.executable, *scorer])))
        print(f"| {trained} | {dabs} | {scored} | {results[-1]:.3f} | {seconds:.0f} |", flush=True)
    met = fmean(results) >= TARGET_DICE
    print(f"\nMean Dice {fmean(results):.3f} (target {TARGET_DICE} or more): {'met' if met else 'missed'}.")
    return met


def main() -> bool:
    if not DATA.is_dir():
        print(f"Not measured: live learning needs the sections in {DATA}.")
        return False
    # All the commands share one process, since importing torch for each would take longer than they do.
    with tempfile.TemporaryDirectory() as home:
        child = [sys.executable, "-m", "benchmarks.live_dice", Path(home, "mask.png")]
        return subprocess.run(child, env=own_installation(Path(home)).env).returncode == 0


if __name__ == "__main__":
    sys.exit(not measure(Path(sys.argv[1])))
