"""Importing and exporting synthetic nucleus outlines through the commands, start-up included."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

from tests.live import Server

COUNTS = (10_000, 100_000)
TARGET_SECONDS = 15
VERTICES = 24
SIDE = 16_384
TILE = 1024
CLASSES = ("Tumor", "Stroma", "Immune cells")


def write_blank_slide(path: Path) -> None:
    tile = np.full((TILE, TILE, 3), 240, np.uint8)
    with tifffile.TiffWriter(path) as tiff:
        for side in (SIDE, SIDE // 4, SIDE // 16):
            tiff.write(
                (tile for _ in range((side // TILE) ** 2)),
                shape=(side, side, 3),
                dtype=np.uint8,
                tile=(TILE, TILE),
                compression="jpeg",
                subfiletype=int(side < SIDE),
                resolution=(40_000 * side / SIDE,) * 2,
                resolutionunit="centimeter",
                # Each slide must differ from the last, or it would be taken for a duplicate.
                description=path.stem,
                metadata=None,
            )


def write_outlines(path: Path, count: int) -> None:
    random = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    with path.open("w") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for index in range(count):
            ring = random.uniform(20, SIDE - 20, 2) + circle * random.uniform(9, 14, (VERTICES, 1))
            points = ring.round(2).tolist()
            feature = {
                "type": "Feature",
                "geometry": {"type": "Polygon", "coordinates": [[*points, points[0]]]},
                "properties": {"objectType": "detection", "classification": {"name": CLASSES[index % 3]}},
            }
            file.write("," * bool(index) + json.dumps(feature))
        file.write("]}")


def timed(server: Server, task: str, count: int, *arguments: object) -> tuple[float, dict]:
    """Prints the command's row of the table, and returns its seconds and its result."""
    command = [*server.program, *map(str, arguments), "--json"]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=server.env, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        assert status == 0, command
        cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        print(f"| {task} | {count:,} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} |", flush=True)
        output.seek(0)
        return seconds, json.load(output)


def main() -> bool:
    print("| Command | Polygons | Seconds | CPU seconds | Peak MB |\n| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        server = Server(folder / "home")
        for count in COUNTS:
            write_blank_slide(image := folder / f"blank-{count}.tif")
            [slide] = server.command("import_slides", image, "--project", f"Exchange {count}")
            write_outlines(outlines := folder / "outlines.geojson", count)
            onto = ("--slide", slide["id"])
            seconds, result = timed(server, "Import GeoJSON", count, "import_annotations", outlines, *onto)
            assert result["imported"] == count
            _, again = timed(server, "Import it again", count, "import_annotations", outlines, *onto)
            assert again["imported"] == 0
            for format in ("geojson", "asap", "mask", "csv"):
                out = ("--format", format, "--out", folder / ("out.png" if format == "mask" else "out"))
                timed(server, f"Export {format}", count, "export_annotations", *onto, *out)
    met = seconds < TARGET_SECONDS
    print(
        f"\nEach polygon has {VERTICES} vertices. Target: {count:,} in under {TARGET_SECONDS} s.",
        "Met." if met else "Missed.",
    )
    return met
