"""From a stroke's end, or the switch on new tissue at 10x, to the frame that shows the whole overlay."""

import json
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import httpx
import shapely
from playwright.sync_api import Page, sync_playwright

from benchmarks.live_dice import own_installation
from slides.synthetic import make_slide
from slides.synthetic.truth import Truth
from tests.browser.gestures import drag
from tests.live import Server, eventually

STROKES, NEW_VIEWS, MANY_MARKS = 10, 3, 2000
TARGET_STROKE, TARGET_VIEW = 0.5, 3.0
NAMES = {"BG": "Background", "COR": "Stratum corneum", "EP": "Epidermis", "DE": "Dermis"}
# A time is noted in the frame after the panel stops being busy with a head that is new to the page.
TIMER = """() => {
  window.times = [];
  const panel = document.querySelector("#live");
  let started = null, before;
  const start = () => ([started, before] = [performance.now(), panel.dataset.version]);
  addEventListener("pointerup", start, true);
  addEventListener("keydown", ({ key }) => key === "z" && start(), true);
  new MutationObserver(() => {
    if (started === null || panel.dataset.busy === "true" || panel.dataset.version === before) return;
    const from = started;
    started = null;
    requestAnimationFrame(() => times.push((performance.now() - from) / 1000));
  }).observe(panel, { attributeFilter: ["data-busy"] });
}"""


def write_marks(path: Path, marks: list[tuple[str, shapely.Polygon]]) -> Path:
    features = [
        {
            "type": "Feature",
            "geometry": shape.__geo_interface__,
            "properties": {"classification": {"name": NAMES[code]}},
        }
        for code, shape in marks
        if code in NAMES
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


class Trial:
    def __init__(self, server: Server, page: Page, slides: dict[str, Truth]) -> None:
        self._server, self._page, self._turns, self._strokes = server, page, cycle(slides.items()), 0

    def new_view(self) -> float:
        """The slides take turns, so the worker is on the other one while this one's tiles are deleted."""
        slide, truth = next(self._turns)
        for path in self._server.home.glob(f"cache/features/{slide}/*.npy"):
            if path.stat().st_size > 2**20:
                path.unlink()
        middle = truth.slices[0].centroid
        self._page.evaluate("sessionStorage.clear()")
        self._page.goto(f"{self._server.url}/slides/{slide}/#view={middle.x},{middle.y},0.5")
        self._page.wait_for_selector("[data-sharp=true]")
        self._page.evaluate(TIMER)
        # A label that no imported mark has, so that every stroke changes the head.
        self._page.keyboard.press("6")
        return self._timed(partial(self._page.keyboard.press, "z"))

    def stroke(self) -> float:
        self._strokes += 1
        x, y = 300 + self._strokes % 10 * 100, 450 + self._strokes // 10 * 90
        return self._timed(partial(drag, self._page, (x, y), (x + 25, y + 10), (x + 60, y)))

    def report(self, condition: str) -> bool:
        self.new_view()  # It waits for the worker to start, and to learn what was imported.
        views = [self.new_view() for _ in range(NEW_VIEWS)]
        strokes = [self.stroke() for _ in range(STROKES)]
        met = max(strokes) < TARGET_STROKE and max(views) < TARGET_VIEW
        cells = [f"{statistics.median(each):.2f} ({max(each):.2f})" for each in (strokes, views)]
        print(f"| {condition} | {' | '.join(cells)} | {'met' if met else 'MISSED'} |", flush=True)
        return met

    def _timed(self, action: Callable[[], object]) -> float:
        self._page.evaluate("times.length = 0")
        action()
        self._page.wait_for_function("times.length", polling=100, timeout=180_000)
        return float(self._page.evaluate("times[0]"))


def start_retraining(api: httpx.Client) -> Callable[[], Any]:
    """Returns once it is under way, with a function that fetches the job."""
    [project] = api.get("/api/projects/").json()
    asked = {"kind": "segmentation", "length": "thorough"}
    job = api.post(f"/api/projects/{project['id']}/train/", json=asked).json()
    url = f"/api/jobs/{job['id']}/"
    eventually(lambda: api.get(url).json()["progress"] > 0.002, 300)
    return lambda: api.get(url).json()


def main() -> bool:
    with (
        tempfile.TemporaryDirectory() as folder,
        own_installation(Path(folder)) as server,
        sync_playwright() as driver,
    ):

        def mark(slide: str, per_label: int) -> None:
            marks = write_marks(
                server.home / "marks.geojson", slides[slide].sparse_marks(per_label, per_label)
            )
            server.command("import_annotations", marks, "--slide", slide)

        slides = {}
        for seed in (1, 2):
            truth = make_slide(server.home / f"{seed}.tif", seed=seed, slices=1, slice_width_um=2200)
            [added] = server.command("import_slides", server.home / f"{seed}.tif", "--project", "bench")
            slides[added["id"]] = truth
        mark(added["id"], 10)
        user = server.add_user("ada", "bench", "admin")
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium")
        )
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.goto(user["sign_in_url"])
        trial = Trial(server, page, slides)
        print(
            f"Median (slowest) seconds on synthetic slides. Targets: {TARGET_STROKE} s and {TARGET_VIEW} s.\n"
        )
        print("| Condition | Stroke | New view at 10x | Targets |\n| --- | --- | --- | --- |")
        met = [trial.report("40 marks")]
        with server.client(user["token"]) as api:
            job = start_retraining(api)
            met.append(trial.report("While a retraining runs"))
            assert job()["state"] == "running", "The retraining ended too early to be measured against."
            api.post(f"/api/jobs/{job()['id']}/cancel/").raise_for_status()
            eventually(lambda: job()["state"] != "running", 60)
        mark(added["id"], MANY_MARKS // len(NAMES))
        met.append(trial.report(f"{MANY_MARKS:,} more marks"))
    return all(met)
