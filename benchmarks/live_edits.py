"""From the end of a stroke in one browser to the frame that shows it in another."""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from slides.synthetic import make_slide
from tests.browser.gestures import drag
from tests.live import Server

EDITS = 100
TARGET_MS = 100
NOW = "performance.timeOrigin + performance.now()"
SENDER = f"window.times = []; addEventListener('pointerup', () => times.push({NOW}), true)"
# The count changes with the store, and the frame that follows paints the shape.
RECEIVER = f"""() => {{
  window.times = [];
  let shown = 0;
  const count = document.querySelectorAll("#labels output")[2];
  new MutationObserver(() => {{
    const total = parseInt(count.textContent || "0");
    for (; shown < total; shown++) requestAnimationFrame(() => times.push({NOW}));
  }}).observe(count, {{ childList: true, characterData: true, subtree: true }});
}}"""


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        make_slide(Path(folder, "slide.tif"), seed=2)
        with Server(Path(folder, "home")) as server:
            [slide] = server.command("import_slides", Path(folder, "slide.tif"), "--project", "bench")
            pages = []
            for name, script in [("sender", SENDER), ("receiver", RECEIVER)]:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1600, "height": 900})
                page.goto(server.add_user(name, "bench", "expert")["sign_in_url"])
                page.goto(f"{server.url}/slides/{slide['id']}/#view=3000,1700,0.5,0,0")
                page.wait_for_selector("[data-sharp=true]")
                page.evaluate(script)
                pages.append(page)
            sender, receiver = pages
            sender.keyboard.press("3")
            for number in range(EDITS):
                x, y = 120 + number % 10 * 90, 220 + number // 10 * 55
                drag(sender, (x, y), (x + 25, y + 10), (x + 45, y))
                receiver.wait_for_function(f"times.length > {number}", polling=100)
            delays = [
                end - start for start, end in zip(*(page.evaluate("times") for page in pages), strict=True)
            ]
    p95 = statistics.quantiles(delays, n=20)[-1]
    print("| Strokes | Median, ms | 95th percentile, ms | Target |\n| --- | --- | --- | --- |")
    verdict = "met" if p95 <= TARGET_MS else "MISSED"
    print(f"| {EDITS} | {statistics.median(delays):.0f} | {p95:.0f} | {TARGET_MS} ms {verdict} |")
    return p95 <= TARGET_MS
