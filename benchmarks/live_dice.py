"""Dice of `train live` from forty dabs on one real skin section, scored on the other, through the commands."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import fmean

from benchmarks.segmentation import CASES, DATA, SHARED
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


def add_section(server: Server, case: str, project: str, dabs: int = 0) -> str:
    [slide] = server.command("import_slides", DATA / f"{case}.tif", "--project", project, "--mpp", 0.5)
    if dabs:
        server.command("import_annotations", DATA / f"{case}.dabs{dabs}.geojson", "--slide", slide["id"])
    return str(slide["id"])


def main() -> bool:
    if not DATA.is_dir():
        print(f"Not measured: live learning needs the sections in {DATA}.")
        return False
    print("| Trained on | Dabs | Scored on | Mean Dice | `train live` (s) |\n| --- | --- | --- | --- | --- |")
    results = []
    with tempfile.TemporaryDirectory() as home:
        server, mask = own_installation(Path(home)), Path(home, "mask.png")
        unseen = {case: add_section(server, case, "Unseen") for case in CASES}
        for dabs, (trained, scored) in product((1, 2, 3), (CASES, CASES[::-1])):
            project = f"{trained} {dabs}"
            add_section(server, trained, project, dabs)
            started = time.monotonic()
            server.command("train", "live", "--project", project)
            seconds = time.monotonic() - started
            server.command("predict", "live", "--project", project, "--slide", unseen[scored], "--out", mask)
            scorer = [SHARED / "tools" / "score_skin_layers.py", mask, DATA / f"{scored}.truth.png"]
            results.append(float(subprocess.check_output([sys.executable, *scorer])))
            print(f"| {trained} | {dabs} | {scored} | {results[-1]:.3f} | {seconds:.0f} |", flush=True)
    met = fmean(results) >= TARGET_DICE
    print(f"\nMean Dice {fmean(results):.3f} (target {TARGET_DICE} or more): {'met' if met else 'missed'}.")
    return met
