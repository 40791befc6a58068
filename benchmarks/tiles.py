"""Server CPU per tile beside other tile servers, and memory over 500 slides. Linux only.

Cold means a new process that has served only another slide, so it includes opening the file and checking
access. The operating system's file cache is warm for everyone. Only skinapp checks access.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median

import psutil

from benchmarks.tile_peers import servers
from benchmarks.tile_peers.installation import Installation
from benchmarks.tile_peers.load import Endpoint, Tile, cpu_ms_per_tile, fetch, stored_tiles, viewing_mix
from slides.tiles.deepzoom import DeepZoom

SHARED = servers.ROOT.parent / "shared"
FOLDER = servers.ROOT / ".bench"
SVS, TIFF, WARM_UP = "large.svs", "large.tif", "warm-up.tif"
ZOOMS = {SVS: DeepZoom(40_000, 30_002, 240), TIFF: DeepZoom(40_000, 30_002, 256)}
MIX = {name: viewing_mix(zoom) for name, zoom in ZOOMS.items()}
STORED = {name: stored_tiles(zoom, 8000) for name, zoom in ZOOMS.items()}
WARM_UP_TILES = [(12, column, row) for column in range(8) for row in range(8)]
ROUNDS = 3
SLIDES = 500
OURS, COMPACT, STATIC, DEEP_ZOOM = (
    "skinapp",
    "skinapp, compact layer",
    "nginx, static files",
    "DeepZoomGenerator",
)

Start = Callable[[], AbstractContextManager[Endpoint]]
Costs = dict[tuple[str, str], float]
"""Milliseconds by slide and workload."""


def main() -> bool:
    make_slides()
    with tempfile.TemporaryDirectory() as scratch:
        ours = Installation(Path(scratch, "home"), [FOLDER / name for name in (SVS, TIFF, WARM_UP)])
        contestants = _contestants(ours, Path(scratch, "static"))
        # Taking turns spreads the machine's changing load over all of them.
        runs = defaultdict(list)
        for _ in range(ROUNDS):
            for server, start in contestants.items():
                print(f"Measuring {server}", file=sys.stderr)
                runs[server].append(_measure(server, start))
        costs = {
            server: {key: median(run[key] for run in runs[server]) for key in runs[server][0]}
            for server in runs
        }
        _print_costs(costs)
        _print_sizes(contestants)
        targets = [*_cold_targets(costs), *_stored_targets(contestants), _memory_target(ours)]
    print("\n| Target | Measured | Met |\n| --- | --- | --- |")
    for target, measured, met in targets:
        print(f"| {target} | {measured} | {'yes' if met else 'NO'} |")
    return all(met for _, _, met in targets)


def make_slides() -> None:
    source = SHARED / "data/slides/aperio-jpeg-cmu1-skin/CMU-1-Small-Region.svs"
    tool = [sys.executable, str(SHARED / "tools/make_large_slide.py"), str(source)]
    # The small one is made last, so it also marks the large ones as complete.
    if not (FOLDER / WARM_UP).exists():
        subprocess.run([*tool, str(FOLDER)], check=True, stdout=sys.stderr)
        with tempfile.TemporaryDirectory(dir=FOLDER) as small:
            subprocess.run(
                [*tool, small, "--width", "4000", "--height", "3000"], check=True, stdout=sys.stderr
            )
            Path(small, TIFF).rename(FOLDER / WARM_UP)
    # Whoever went first would otherwise pay for the disk.
    for name in ZOOMS:
        with (FOLDER / name).open("rb") as file:
            while file.read(1 << 24):
                pass


def _contestants(ours: Installation, static: Path) -> dict[str, Start]:
    contestants: dict[str, Start] = {
        OURS: ours.serving,
        COMPACT: partial(ours.serving, "compact"),
        DEEP_ZOOM: partial(servers.django_view, "deepzoom", FOLDER),
    }
    for source in ("tiff", "openslide"):
        if find_spec(f"large_image_source_{source}"):
            contestants[f"large_image, {source}"] = partial(
                servers.django_view, f"large_image/{source}", FOLDER
            )
        else:
            print(f"Skipped large_image's {source} source: install the `bench` extra.\n")
    if servers.NGINX and servers.IIPSRV:
        contestants["iipsrv"] = partial(servers.iipsrv, FOLDER)
    else:
        print("Skipped iipsrv: install Debian's iipimage-server and nginx.\n")
    if servers.NGINX:
        _save_static_files(ours, static)
        contestants[STATIC] = partial(servers.static_files, static)
    else:
        print("Skipped static files: install nginx.\n")
    return contestants


def _save_static_files(ours: Installation, folder: Path) -> None:
    """nginx sends the very bytes that skinapp sends."""
    wanted = {WARM_UP: WARM_UP_TILES} | {name: MIX[name] + STORED[name] for name in ZOOMS}
    with ours.serving() as endpoint:
        for name, tiles in wanted.items():
            images = fetch(endpoint, [(name, tile) for tile in tiles])
            for tile in tiles:
                file = folder / name / servers.tile_path(tile)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(images[endpoint.path(name, tile)])


def _measure(server: str, start: Start) -> Costs:
    costs = {}
    with start() as endpoint:
        cpu_ms_per_tile(endpoint, WARM_UP, WARM_UP_TILES)
        # iipsrv does not read SVS.
        for name in [TIFF] if server == "iipsrv" else [SVS, TIFF]:
            costs[name, "cold"] = cpu_ms_per_tile(endpoint, name, MIX[name])
            # The quickest need more requests to rise above the noise.
            quick = server in (OURS, STATIC)
            costs[name, "warm"] = cpu_ms_per_tile(
                endpoint, name, MIX[name] * 10 if quick else MIX[name][:240]
            )
            costs[name, "stored"] = cpu_ms_per_tile(endpoint, name, STORED[name][: None if quick else 300])
    return costs


def _print_costs(costs: dict[str, Costs]) -> None:
    columns = list(costs[OURS])
    print(f"Server CPU in ms per tile, median of {ROUNDS} runs, with the ratio to skinapp.\n")
    print("| Server |", " | ".join(f"{name} {load}" for name, load in columns), "|")
    print("| --- " * (len(columns) + 1) + "|")
    for server, row in costs.items():
        cells = (
            f"{row[key]:.3f} ({row[key] / costs[OURS][key]:.2f}x)" if key in row else "" for key in columns
        )
        print(f"| {server} |", " | ".join(cells), "|")


def _print_sizes(contestants: dict[str, Start]) -> None:
    print(f"\n| Mean tile in the mix, kB | {SVS} | {TIFF} |\n| --- | --- | --- |")
    for server in (OURS, COMPACT, DEEP_ZOOM):
        with contestants[server]() as endpoint:
            images = (fetch(endpoint, [(name, tile) for tile in MIX[name]]).values() for name in ZOOMS)
            print(f"| {server} |", " | ".join(f"{fmean(map(len, each)) / 1000:.1f}" for each in images), "|")


def _cold_targets(costs: dict[str, Costs]) -> list[tuple[str, str, bool]]:
    cold = {
        server: row[SVS, "cold"] / costs[OURS][SVS, "cold"]
        for server, row in costs.items()
        if (SVS, "cold") in row
    }
    targets = [
        ("Cold SVS: 20x less than DeepZoomGenerator", f"{cold[DEEP_ZOOM]:.1f}x", cold[DEEP_ZOOM] >= 20)
    ]
    if best := min((ratio for server, ratio in cold.items() if server.startswith("large_image")), default=0):
        targets.append(("Cold SVS: 8x less than large_image's best source", f"{best:.1f}x", best >= 8))
    return targets


def _stored_targets(contestants: dict[str, Start]) -> list[tuple[str, str, bool]]:
    """Each run lasts a fraction of a second, so the two take many quick turns under the same load."""
    if STATIC not in contestants:
        return []
    targets = []
    with contestants[OURS]() as ours, contestants[STATIC]() as nginx:
        for name, tiles in STORED.items():
            batches = [tiles[start : start + 2000] for start in range(0, len(tiles), 2000)] * 5
            ratio = median(
                cpu_ms_per_tile(ours, name, batch) / cpu_ms_per_tile(nginx, name, batch) for batch in batches
            )
            targets.append((f"Stored tiles of {name}: at most 2.5x nginx", f"{ratio:.2f}x", ratio <= 2.5))
    return targets


def _memory_target(ours: Installation) -> tuple[str, str, bool]:
    """The first pass fills the caches. A second, over other tiles, must add next to nothing."""
    names = ours.add_copies(FOLDER / SVS, SLIDES)
    built: list[Tile] = [tile for tile in MIX[SVS] if tile[0] == ZOOMS[SVS].max_level - 1]
    print("\n| Slides viewed | Memory of the web process, MB | Open files |\n| --- | --- | --- |")
    with ours.serving() as endpoint:
        process, memory = psutil.Process(endpoint.pids[0]), []
        for batch in (names[:1], names, names):
            tiles = built[len(memory) * 30 :][:30]
            fetch(endpoint, [(name, tile) for name in batch for tile in tiles])
            memory.append(process.memory_info().rss / 1e6)
            viewed = ("1", SLIDES, f"{SLIDES}, twice")[len(memory) - 1]
            print(f"| {viewed} | {memory[-1]:.0f} | {process.num_fds()} |")
    growth = memory[2] / memory[1] - 1
    return f"Memory: a second pass over {SLIDES} slides adds under 10%", f"{growth:+.1%}", growth < 0.1
