"""How long a study's results take to open in a browser, and its export to download. Readers are simulated.

The product keeps no result between requests. The first opening is on a newly started server, in a new
browser, and so also pays for loading SciPy and the page's scripts.

The larger study has ten copies of each reader, with all their events, since simulating them takes minutes.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from tests.browser.conftest import find_chromium
from tests.live import Server

READERS, READINGS, EVENTS = 32, 1_073, 1_000_000
REPEATS = 3
TARGET_SECONDS = 2
FIRST, LATER = "Results, first opening, s", f"Results, median of {REPEATS} more, s"


def fill() -> None:
    """Make the study, or make it ten times as large if it is there."""
    import django

    django.setup()
    from studies.models import EventBatch, Participant, Reading, SlideViewing, Study, Track
    from studies.simulating import simulate
    from workspace.models import Project

    if study := Study.objects.first():
        tables = {
            model: list(model.objects.all())
            for model in (Participant, Track, Reading, EventBatch, SlideViewing)
        }
        for _ in range(9):
            for model, rows in tables.items():
                model.objects.bulk_create(map(next_copy, rows), batch_size=200)
    else:
        study = simulate(Project.objects.get(), readers=READERS, readings=READINGS, events=EVENTS)
    print(study.pk)


def next_copy(row):
    """New keys follow from the old ones, so the copies point to each other as the originals do."""
    for key in {"id", "track_id", "participant_id"} & set(vars(row)):
        old = getattr(row, key)
        setattr(row, key, uuid.uuid5(old, "") if isinstance(old, uuid.UUID) else None)
    if hasattr(row, "number"):
        row.number += READERS
    return row


def seconds_to_show(page, url: str, selector: str) -> float:
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_selector(selector)
    return time.perf_counter() - start


def download(server: Server, token: str, study: str) -> str:
    process = psutil.Process(server.process.pid)
    peak = before = process.memory_info().rss
    start, used, size = time.perf_counter(), sum(process.cpu_times()[:2]), 0
    with server.client(token).stream("GET", f"/api/studies/{study}/export/") as response:
        for chunk in response.raise_for_status().iter_raw():
            size, peak = size + len(chunk), max(peak, process.memory_info().rss)
    return (
        f"Exporting {EVENTS:,} events, {size / 1e6:.0f} MB, took {time.perf_counter() - start:.1f} s, "
        f"{sum(process.cpu_times()[:2]) - used:.1f} s of CPU and {(peak - before) / 1e6:.0f} MB more memory."
    )


def measure(home: str, scale: int) -> dict[str, float]:
    server = Server(home)
    server.add_user("expert", "Study", "expert")
    study = subprocess.check_output(
        [sys.executable, "-m", "benchmarks.study_analysis"],
        env={**server.env, "DJANGO_SETTINGS_MODULE": "skinapp.settings"},
        cwd=Path(__file__).parents[1],
        text=True,
    ).strip()
    with server, sync_playwright() as playwright:
        user = server.add_user("expert", "Study", "expert")
        page = playwright.chromium.launch(executable_path=find_chromium(playwright)).new_page()
        page.goto(user["sign_in_url"])
        url, process = f"{server.url}/studies/{study}", psutil.Process(server.process.pid)
        seconds, used = [], [sum(process.cpu_times()[:2])]
        for _ in range(1 + REPEATS):
            seconds.append(seconds_to_show(page, f"{url}/results/", "#fleiss-plot svg"))
            used.append(sum(process.cpu_times()[:2]))
        assert page.locator("#forest circle").count() == 7, "Not every model was fitted."
        assert page.locator("#models td").last.inner_text() == f"{READINGS * scale:,}"
        if scale == 1:
            print(download(server, user["token"], study), end="\n\n")
        return {
            FIRST: seconds[0],
            LATER: statistics.median(seconds[1:]),
            "Server's CPU for the first, s": used[1] - used[0],
            "Server's CPU for each later one, s": (used[-1] - used[1]) / REPEATS,
            "Readings, s": seconds_to_show(page, f"{url}/measures/?page=9", "table.measures"),
        }


def main() -> bool:
    with tempfile.TemporaryDirectory() as home:
        small, large = measure(home, 1), measure(home, 10)
    sizes = (f"{READINGS * scale:,} readings, {EVENTS * scale:,} events" for scale in (1, 10))
    print(f"| | {' | '.join(sizes)} |\n| --- | ---: | ---: |")
    for name in small:
        print(f"| {name} | {small[name]:.2f} | {large[name]:.2f} |")
    met = small[FIRST] < TARGET_SECONDS and all(large[key] <= 10 * small[key] for key in (FIRST, LATER))
    verdict = "met" if met else "missed"
    print(f"\nTarget, under {TARGET_SECONDS} s and at most ten times that at ten times the size: {verdict}.")
    return met


if __name__ == "__main__":
    fill()
