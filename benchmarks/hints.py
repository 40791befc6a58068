"""From a press of the hint button, which first sends the latest viewing, to the hint."""

import json
import statistics
import tempfile
import time
from pathlib import Path
from uuid import uuid4

import numpy as np
import psutil

from slides.synthetic import make_slide
from tests.live import Server
from tests.tutoring.stops import events

TARGET_MS = 200
# Ten events a second, sent every five.
BATCH = 50
LENGTHS = {"Usual": 1000, "Ten times": 10_000}
PRESSES = 20


def wander(count: int) -> list[list[float]]:
    """Drags and rests over the whole slide, at powers from 5 to 40."""
    rng = np.random.default_rng(1)
    legs = count // 10 + 1
    places = rng.uniform((200, 200), (2900, 1300), (legs + 1, 2))
    stops = [
        (*(start + (end - start) * step / 9), zoom, 0.9 if step == 9 else 0.1)
        for start, end, zoom in zip(places, places[1:], rng.choice([5, 10, 20, 40], legs), strict=False)
        for step in range(10)
    ]
    rows: list[list[float]] = events(*stops)[:count].tolist()
    return rows


def time_hints(server: Server, slide: str, exercise: str, count: int) -> tuple[list[float], float]:
    """The milliseconds of each press, and the server's mean CPU time for one."""
    api = server.client(server.add_user(f"trainee-{count}", "bench", "trainee")["token"])
    attempt = api.post(f"/api/exercises/{exercise}/attempts/").json()

    def send(rows: list[list[float]]) -> None:
        batch = {"id": str(uuid4()), "slide": slide, "visit": 1, "origin": 0, "events": rows}
        api.post(f"/api/tracks/{attempt['track']}/events/", json=batch).raise_for_status()

    rows = wander(count + PRESSES)
    for start in range(0, count, BATCH):
        send(rows[start : start + BATCH])
    assert server.process
    process, times = psutil.Process(server.process.pid), []
    before = sum(process.cpu_times()[:2])
    for row in rows[count:]:
        began = time.perf_counter()
        send([row])
        api.post(f"/api/attempts/{attempt['id']}/hints/", json={"slide": slide}).raise_for_status()
        times.append(1000 * (time.perf_counter() - began))
    return times, 1000 * (sum(process.cpu_times()[:2]) - before) / PRESSES


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "slide.tif")
        make_slide(path, seed=1, diagnosis_class="T1a", slices=2, slice_width_um=700, mpp=1)
        with Server(Path(folder, "home")) as server:
            [slide] = server.command("import_slides", path, "--project", "bench")
            script = f"from tests.tutoring.scene import furnish; furnish('{slide['id']}')"
            exercise = json.loads(server.run("shell", "--no-imports", "-c", script).stdout)["practice"]
            timed = {
                name: time_hints(server, slide["id"], exercise, count) for name, count in LENGTHS.items()
            }
    print("| Track | Events | Server CPU, ms | Median, ms | 95th percentile, ms | Target |")
    print("| --- | --- | --- | --- | --- | --- |")
    met = []
    for name, (times, cpu) in timed.items():
        p95 = statistics.quantiles(times, n=20)[-1]
        met.append(p95 <= TARGET_MS)
        figures = f"{LENGTHS[name]:,} | {cpu:.0f} | {statistics.median(times):.0f} | {p95:.0f}"
        print(f"| {name} | {figures} | {TARGET_MS} ms {'met' if met[-1] else 'MISSED'} |")
    return all(met)
