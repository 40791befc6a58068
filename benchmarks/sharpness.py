"""Time to a sharp view in a real browser, beside OpenSlide's DeepZoomGenerator in a plain Django view.

Both get skinapp's own page and viewer. For the baseline, only the address of the tiles is changed.
"""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.tile_peers.servers import django_view
from benchmarks.tiles import FOLDER, SVS, TIFF, make_slides
from tests.live import Server, eventually

ROUNDS = 3
# Name: bytes a second, and the least ratio that meets the target.
LINKS = {"loopback": (None, 2.0), "20 Mbit/s": (2.5e6, 1.0)}
WINDOW = {"width": 1920, "height": 1080}
# Far apart, so that no jump finds its tiles cached.
PLACES = [(9000, 7000), (30500, 8000), (19000, 22500)]

WATCH = """
const baseline = %s;
window.sharpAt = [];
new MutationObserver((changes) => {
  const data = document.getElementById("image");
  if (baseline && data?.textContent.includes('"/tiles/')) {
    data.textContent = JSON.stringify({ ...JSON.parse(data.textContent), dzi_url: baseline });
  }
  for (const { attributeName, target } of changes) {
    if (attributeName && target.dataset.sharp === "true") {
      requestAnimationFrame(() => sharpAt.push(performance.now()));
    }
  }
}).observe(document, { subtree: true, childList: true, attributeFilter: ["data-sharp"] });
"""
JUMP = """async (view) => {
  const [seen, start] = [sharpAt.length, performance.now()];
  location.hash = `view=${view}`;
  while (sharpAt.length === seen) await new Promise((done) => setTimeout(done, 20));
  return sharpAt[seen] - start;
}"""


def visit(
    browser: Browser, server: Server, warm_up: dict, slide: dict, baseline: str | None, speed: float | None
) -> tuple[float, float]:
    """Milliseconds from the click to the first sharp view, and from a jump to 40x until it is sharp."""
    with browser.new_context(viewport=WINDOW) as context:
        page = context.new_page()
        page.goto(server.sign_in_url)
        if speed:
            link = context.new_cdp_session(page)
            link.send("Network.enable")
            conditions = {
                "offline": False,
                "latency": 20,
                "downloadThroughput": speed,
                "uploadThroughput": speed,
            }
            link.send("Network.emulateNetworkConditions", conditions)
        # As in a day's work, another slide was open before: the scripts are cached and the link is known.
        page.goto(f"{server.url}/slides/{warm_up['id']}/")
        page.wait_for_selector("[data-sharp=true]")
        page.add_init_script(WATCH % json.dumps(baseline))
        page.goto(f"{server.url}/slides/{slide['id']}/")
        first = page.wait_for_function("sharpAt[0]", polling=100).json_value()
        jumps = []
        for x, y in PLACES:
            page.wait_for_timeout(700)
            jumps.append(page.evaluate(JUMP, f"{x},{y},{4 * slide['mpp'][0]},0,0"))
        return first, statistics.mean(jumps)


def descriptor(port: int, slide: dict, tile_size: int) -> dict:
    size = {"Width": slide["width"], "Height": slide["height"]}
    image = {"Format": "jpeg", "Overlap": 0, "TileSize": tile_size, "Size": size}
    url = f"http://127.0.0.1:{port}/deepzoom/{slide['name']}/"
    return {"Image": {"xmlns": "http://schemas.microsoft.com/deepzoom/2008", "Url": url, **image}}


def main() -> bool:
    make_slides()
    svs, tiff = FOLDER / SVS, FOLDER / TIFF
    met = True
    print("| Slide | Link | Until | skinapp, ms | DeepZoomGenerator, ms | Ratio | Target |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        server = Server(Path(home))
        slides = server.command("import_slides", svs, tiff, "--project", "bench")
        for slide, other, tile_size in [(*slides, 240), (*slides[::-1], 256)]:
            for name, (speed, target) in LINKS.items():
                runs: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
                for ours in [True, False] * ROUNDS:
                    # Fresh servers, so that every cache is cold.
                    with server, django_view("deepzoom", svs.parent) as peer:
                        eventually(
                            lambda: all(each.cpu_percent(0.2) < 20 for each in server.workers().values())
                        )
                        baseline = None if ours else descriptor(peer.port, slide, tile_size)
                        runs[ours].append(visit(browser, server, other, slide, baseline, speed))
                for index, until in enumerate(["first sharp view", "sharp at 40x"]):
                    our, their = (statistics.median(run[index] for run in runs[who]) for who in (True, False))
                    met &= their / our >= target
                    verdict = f"{target:g}x {'met' if their / our >= target else 'MISSED'}"
                    cells = [
                        slide["name"],
                        name,
                        until,
                        f"{our:.0f}",
                        f"{their:.0f}",
                        f"{their / our:.2f}x",
                        verdict,
                    ]
                    print(f"| {' | '.join(cells)} |", flush=True)
    return met
