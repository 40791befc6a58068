"""Outlining synthetic nests through the real server: the time for a click, and the fit of the outline."""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely

from slides.synthetic import make_slide
from tests.live import Server

SEEDS = (101, 102)
NESTS_IN_A_VIEW = 10
# A window 1,100 pixels wide at 10x, on a slide of 0.5 microns a pixel.
SIDE = 2200
SMALLEST_NEST_UM2 = 700
CORRECTIONS = 2
# A drawn box misses each side by up to this share of the nest's size.
BOX_SLACK = 0.1
TARGET_MS = 500


def place(point):
    return {"x": point.x, "y": point.y}


def deepest(area):
    """Where a person would click: far from the edges of the largest part."""
    largest = max(shapely.get_parts(area), key=lambda part: part.area)
    return shapely.get_point(shapely.maximum_inscribed_circle(largest, 1), 0)


def attempts(ask, nest, rng):
    """Each way of pointing, with the outline that it gave. A correction goes to the larger error."""
    left, top, right, bottom = nest.bounds
    slack = rng.uniform(0, BOX_SLACK, 4) * np.tile([right - left, bottom - top], 2) * [-1, -1, 1, 1]
    yield "A box", ask(box=[{"x": x, "y": y} for x, y in (nest.bounds + slack).reshape(2, 2)])
    clicks = [place(deepest(nest))]
    yield "One click", (found := ask(clicks=clicks))
    for _ in range(CORRECTIONS):
        missed, extra = nest - found, found - nest
        inside = missed.area > extra.area
        clicks.append(place(deepest(missed if inside else extra)) | {"inside": inside})
        found = ask(clicks=clicks)
    yield f"One click and {CORRECTIONS} corrections", found


def measure(api, slide, truth, seconds, overlaps):
    nests = [nest for code in ("EPN", "DMN") for nest in truth.regions[code].geoms]
    nests = [nest for nest in nests if nest.area * truth.mpp**2 > SMALLEST_NEST_UM2]
    centre = shapely.MultiPolygon(nests).centroid
    view, url = place(centre) | {"side": SIDE}, f"/api/slides/{slide['id']}/outline/"

    def timed(name, url, **body):
        start = time.perf_counter()
        answer = api.post(url, json={"view": view, **body}, timeout=300).raise_for_status().json()
        seconds[name].append(time.perf_counter() - start)
        return answer

    def ask(**prompt):
        geometry = timed("click", url, **prompt)["geometry"]
        return shapely.geometry.shape(geometry) if geometry else shapely.Polygon()

    timed("view", f"{url}view/")
    rng = np.random.default_rng(0)
    seen = list(filter(centre.buffer(0.45 * SIDE, cap_style="square").contains, nests))
    for nest in rng.permutation(seen)[:NESTS_IN_A_VIEW]:
        for way, found in attempts(ask, nest, rng):
            overlaps[way].append((found & nest).area / (found | nest).area)


def main() -> bool:
    seconds, overlaps = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "home")) as server:
        api = server.client(server.add_user("expert", "bench", "expert")["token"])
        for seed, diagnosis in zip(SEEDS, ("T1a", "T1b"), strict=True):
            path = Path(folder, f"{seed}.tif")
            truth = make_slide(path, seed=seed, diagnosis_class=diagnosis, slices=1, slice_width_um=1000)
            [slide] = server.command("import_slides", path, "--project", "bench")
            measure(api, slide, truth, seconds, overlaps)
    print("| Synthetic nests at 10x | Nests | Mean IoU | Median IoU |\n| --- | --- | --- | --- |")
    for way, scores in overlaps.items():
        print(f"| {way} | {len(scores)} | {statistics.mean(scores):.2f} | {statistics.median(scores):.2f} |")
    first, *later = seconds["view"]
    median, p95 = np.percentile(seconds["click"], [50, 95]) * 1000
    verdict = "met" if p95 <= TARGET_MS else "MISSED"
    print(f"\nThe first view, with the worker's start: {first:.1f} s. A later view: {np.mean(later):.1f} s.")
    print(f"A click: median {median:.0f} ms, 95th percentile {p95:.0f} ms ({TARGET_MS} ms {verdict}).")
    return bool(p95 <= TARGET_MS)
