"""How long a study's results take to open in a browser, and its export to download. Readers are simulated.

The product keeps no result between requests. The first opening is on a newly started server, in a new
browser, and so also pays for loading SciPy and the page's scripts.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.browser.conftest import find_chromium
from tests.live import Server

SCALES = (1, 10)
READERS, READINGS, EVENTS = 32, 1_073, 1_000_000
REPEATS = 3
TARGET_SECONDS = 2
FIRST, LATER = "Results, first opening, s", f"Results, median of {REPEATS} more, s"


def fill(scale: int) -> None:
    import django

    django.setup()
    from studies.simulating import simulate
    from workspace.models import Project

    sizes = {"readers": READERS * scale, "readings": READINGS * scale, "events": EVENTS * scale}
    print(simulate(Project.objects.get(), **sizes).pk)


def seconds_to_show(page, url: str, selector: str) -> float:
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_selector(selector)
    return time.perf_counter() - start


def download(server: Server, token: str, study: str) -> dict[str, float]:
    process = psutil.Process(server.process.pid)
    peak = before = process.memory_info().rss
    start, size = time.perf_counter(), 0
    with server.client(token).stream("GET", f"/api/studies/{study}/export/") as response:
        for chunk in response.raise_for_status().iter_raw():
            size, peak = size + len(chunk), max(peak, process.memory_info().rss)
    return {
        "Export, s": time.perf_counter() - start,
        "Export, MB": size / 1e6,
        "Export, server's extra memory, MB": (peak - before) / 1e6,
    }


def measure(scale: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        server = Server(home)
        server.add_user("expert", "Study", "expert")
        study = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.study_analysis", str(scale)],
            env={**server.env, "DJANGO_SETTINGS_MODULE": "skinapp.settings"},
            cwd=Path(__file__).parents[1],
            text=True,
        ).strip()
        with server, sync_playwright() as playwright:
            user = server.add_user("expert", "Study", "expert")
            page = playwright.chromium.launch(executable_path=find_chromium(playwright)).new_page()
            page.goto(user["sign_in_url"])
            url, process = f"{server.url}/studies/{study}", psutil.Process(server.process.pid)
            first = seconds_to_show(page, f"{url}/results/", "#fleiss-plot svg")
            used = sum(process.cpu_times()[:2])
            later = [seconds_to_show(page, f"{url}/results/", "#fleiss-plot svg") for _ in range(REPEATS)]
            used = sum(process.cpu_times()[:2]) - used
            assert page.locator("#forest circle").count() == 7, "Not every model was fitted."
            return {
                FIRST: first,
                LATER: statistics.median(later),
                "Results, server's CPU for each, s": used / REPEATS,
                "Readings, s": seconds_to_show(page, f"{url}/measures/?page=9", "table.measures"),
                **download(server, user["token"], study),
            }


def main() -> bool:
    small, large = map(measure, SCALES)
    sizes = (f"{READINGS * scale:,} readings, {EVENTS * scale:,} events" for scale in SCALES)
    print(f"| | {' | '.join(sizes)} |\n| --- | ---: | ---: |")
    for name in small:
        print(f"| {name} | {small[name]:.2f} | {large[name]:.2f} |")
    met = small[FIRST] < TARGET_SECONDS and all(large[key] <= 10 * small[key] for key in (FIRST, LATER))
    verdict = "met" if met else "missed"
    print(f"\nTarget, under {TARGET_SECONDS} s and at most ten times that at ten times the size: {verdict}.")
    return met


if __name__ == "__main__":
    fill(int(sys.argv[1]))
