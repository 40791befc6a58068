"""A slide crowded with synthetic shapes and cells beside the same slide bare, in a real browser. Linux only.

A frame's cost is processor time, since the screen's refresh would hide anything under 17 ms. It is given for
the page's main thread, and for all of the browser's processes, which includes compositing. The slide's tiles
are loaded before a pan is timed, as their cost would be the same on both sides and would flatter the ratio.
"""

import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, StorageState, sync_playwright

from benchmarks.tiles import FOLDER, SVS, make_slides
from tests.live import Server, eventually

BARE, TARGET = "Bare slide", "2,000 strokes, 500,000 cells"
# Brush strokes, outlines of nuclei, cells, and the share of the slide's width and height that they cover.
CROWDS = {
    BARE: (0, 0, 0, 0),
    TARGET: (2000, 0, 500_000, 0.5),
    "20,000 strokes, 5,000,000 cells": (20_000, 0, 5_000_000, 0.98),
    "100,000 outlined nuclei": (0, 100_000, 0, 0.25),
}
ROUNDS = 3
MAX_RATIO, MAX_DELAY_MS = 1.5, 1000
WINDOW = {"width": 1920, "height": 1080}
FRAMES = 60
# The objective, and CSS pixels in each frame.
PANS = {"overview": (None, 8), "10x": (10, 24), "40x": (40, 24)}
OPEN, CELLS, SHAPES, ADD = "Open", "Show the cells", "Show the shapes", "One new shape"

SCRIPT = """
localStorage.setItem("skinapp.cells", "true");
const frame = () => new Promise(requestAnimationFrame);
const stage = () => document.querySelector("#stage");
// Resolves in the frame after the one that painted it all.
window.shown = async (shapes, hasCells) => {
  const isDone = ({ sharp, painted, shapes: count } = {}) =>
    sharp === "true" && painted === "true" && count === String(shapes) &&
    document.querySelector("#cells").hidden !== hasCells;
  const deadline = performance.now() + 60_000;
  do {
    await frame();
    if (performance.now() > deadline) throw new Error(`Not shown: ${JSON.stringify(stage()?.dataset)}`);
  } while (!isDone(stage()?.dataset));
  await frame();
  return performance.now();
};
for (const name of ["keydown", "pointerup"]) {
  addEventListener(name, (event) => { window.actedAt = event.timeStamp; }, true);
}
window.pan = async ([x, y, step, frames]) => {
  const surface = stage().querySelector(".openseadragon-canvas");
  const pointer = { pointerId: 1, pointerType: "mouse", isPrimary: true, buttons: 1, bubbles: true };
  for (let count = 1; count <= frames; count++) {
    const at = { clientX: x - step * count, clientY: y - (step * count) / 3 };
    surface.dispatchEvent(new PointerEvent("pointermove", { ...pointer, ...at }));
    await frame();
  }
};
const layers = () => [...stage().querySelectorAll(".layer:not([hidden])")];
window.inkedShare = () => Math.max(0, ...layers().map((layer) => {
  const copy = new OffscreenCanvas(layer.width, layer.height).getContext("2d");
  copy.drawImage(layer, 0, 0);
  const pixels = new Uint32Array(copy.getImageData(0, 0, layer.width, layer.height).data.buffer);
  return pixels.reduce((sum, pixel) => sum + (pixel > 0), 0) / pixels.length;
}));
"""


def browser_seconds() -> float:
    processes = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def time_pan(page: Page, view: str, step: int, state: list) -> tuple[float, float]:
    """Milliseconds of processor time in each frame of a drag: the main thread's, and the whole browser's."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks() -> tuple[float, float]:
        metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
        return metrics["TaskDuration"], browser_seconds()

    # The first drag loads the tiles.
    for frames in (FRAMES // 6, FRAMES):
        page.evaluate("view => { location.hash = `view=${view}` }", view)
        page.wait_for_timeout(50)
        page.evaluate("state => shown(...state)", state)
        page.mouse.move(1500, 800)
        page.mouse.down()
        before = clocks()
        page.evaluate("pan", [1500, 800, step * FRAMES // frames, frames])
        after = clocks()
        page.mouse.up()
        page.wait_for_function("view => !location.hash.includes(view)", arg=view.split(",")[0])
        page.evaluate("state => shown(...state)", state)
    assert (page.evaluate("inkedShare()") > 0.002) == bool(state[0]), "The wrong things are on the screen."
    return 1000 * (after[0] - before[0]) / FRAMES, 1000 * (after[1] - before[1]) / FRAMES


def sign_in(browser: Browser, server: Server) -> StorageState:
    with browser.new_context() as context:
        context.new_page().goto(server.sign_in_url)
        return context.storage_state()


def visit(
    browser: Browser, server: Server, session: StorageState, slide: dict, crowd: tuple
) -> dict[str, float]:
    state = [crowd[0] + crowd[1], crowd[2] > 0]
    with browser.new_context(viewport=WINDOW, storage_state=session) as context:
        context.add_init_script(SCRIPT)
        page = context.new_page()
        page.goto(server.url)
        page.goto(f"{server.url}/slides/{slide['id']}/", wait_until="commit")
        times = {OPEN: page.evaluate("state => shown(...state)", state)}

        def since_action() -> float:
            return page.evaluate("async state => await shown(...state) - actedAt", state)

        for name, key, is_there in [(CELLS, "n", state[1]), (SHAPES, "w", state[0])]:
            for _ in range(2 if is_there else 0):
                page.keyboard.press(key)
                times[name] = since_action()
        page.keyboard.press("b")
        page.mouse.move(800, 500)
        page.mouse.down()
        page.mouse.move(900, 560, steps=5)
        page.mouse.up()
        state[0] += 1
        times[ADD] = since_action()
        page.keyboard.press("Control+z")
        page.keyboard.press("m")
        state[0] -= 1
        page.wait_for_selector("#save-state[data-state=saved]")

        for name, (objective, step) in PANS.items():
            scale = objective * slide["mpp"][0] / 10 if objective else 1000 / slide["height"]
            view = f"{slide['width'] / 2 - step * FRAMES / 2 / scale:.1f},{slide['height'] / 2},{scale},0,0"
            main_thread, whole = time_pan(page, view, step, state)
            times |= {f"Frame at {name}, main thread": main_thread, f"Frame at {name}, whole browser": whole}
        return times


def prepare(server: Server, name: str) -> dict:
    print(f"Making: {name}", file=sys.stderr)
    [slide] = server.command("import_slides", FOLDER / SVS, "--project", name)
    if name != BARE:
        script = f"from benchmarks.crowds import fill; fill({slide['id']!r}, *{CROWDS[name]})"
        done = server.run("shell", "--no-imports", "-c", script)
        assert done.returncode == 0, done.stderr
    return slide


def report(runs: dict[str, list[dict[str, float]]]) -> bool:
    print(f"| Milliseconds | {' | '.join(runs)} | Against bare | Target |\n{'| --- ' * (len(runs) + 3)}|")
    all_met = True
    for row in runs[TARGET][0]:
        times = {name: median(run[row] for run in runs[name]) for name in runs if row in runs[name][0]}
        verdict = ["", ""]
        if row == OPEN or row.startswith("Frame"):
            delay, ratio = times[TARGET] - times[BARE], times[TARGET] / times[BARE]
            met = delay <= MAX_DELAY_MS if row == OPEN else ratio <= MAX_RATIO
            found, limit = (
                (f"{delay:+.0f}", f"+{MAX_DELAY_MS}") if row == OPEN else (f"{ratio:.2f}x", f"{MAX_RATIO}x")
            )
            verdict = [found, f"{limit} {'met' if met else 'MISSED'}"]
            all_met &= met
        cells = [f"{times[name]:.{int(row.startswith('Frame'))}f}" if name in times else "" for name in runs]
        print(f"| {' | '.join([row, *cells, *verdict])} |")
    return all_met


def main() -> bool:
    make_slides()
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        server = Server(Path(home), env={"DATABASE_URL": "", "REDIS_URL": ""})
        slides = {name: prepare(server, name) for name in CROWDS}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        runs = defaultdict(list)
        with server:
            eventually(lambda: all(each.cpu_percent(0.2) < 20 for each in server.workers().values()))
            session = sign_in(browser, server)
            # Taking turns spreads the machine's changing load over both.
            for name in [BARE, TARGET] * ROUNDS + list(CROWDS)[2:]:
                print(f"Measuring: {name}", file=sys.stderr)
                runs[name].append(visit(browser, server, session, slides[name], CROWDS[name]))
    return report(runs)
