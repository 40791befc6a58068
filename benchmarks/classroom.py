"""100 simulated trainees follow a teacher over a large slide. The server and all of them share two cores.

Each trainee does what the class page does: it holds a socket, and fetches the tiles of each
view that it does not have yet, over six connections. Nothing is decoded or drawn. Linux only.
"""

import json
import os
import statistics
import tempfile
from pathlib import Path

import psutil
import uvloop

from benchmarks.pupils import Lesson, Measures
from benchmarks.tiles import FOLDER, SVS, TIFF, ZOOMS, make_slides
from tests.live import Server, eventually
from tests.tutoring.classes import start_class

TRAINEES = 100
TARGET_MS = 100
# Signed in with cookies, as browsers are, which costs the server more than a token.
_ADD_TRAINEES = """
import json
from django.test import Client
from workspace import accounts
from workspace.models import Project, Role
cookies = []
for number in range({count}):
    user, client = accounts.find_or_create_user(f"trainee {{number}}"), Client()
    accounts.set_role(Project.objects.get(name="bench"), user, Role.TRAINEE)
    client.force_login(user)
    cookies.append(client.cookies.output(attrs=[], header="").strip())
print(json.dumps(cookies))
"""


def main() -> bool:
    make_slides()
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        with tempfile.TemporaryDirectory() as home:
            measures = _measure(Server(home, env={"DATABASE_URL": "", "REDIS_URL": ""}))
    finally:
        os.sched_setaffinity(0, cores)
    print("| Delay | Count | Median, ms | 95th percentile, ms |\n| --- | --- | --- | --- |")
    for name, seconds in measures.delays.items():
        print(
            f"| {name} | {len(seconds):,} | {1000 * statistics.median(seconds):.0f} | {_p95(seconds):.0f} |"
        )
    print("\n| Server CPU | |\n| --- | --- |")
    for name, cost in measures.costs.items():
        print(f"| {name} | {cost} |")
    met = _p95(measures.delays["Tile"]) < TARGET_MS
    print(f"\nTiles under {TARGET_MS} ms at the 95th percentile: {'met' if met else 'MISSED'}")
    return met


def _p95(seconds: list[float]) -> float:
    return 1000 * statistics.quantiles(seconds, n=20)[-1]


def _measure(server: Server) -> Measures:
    token = server.add_user("teacher", "bench", "expert")["token"]
    imported = server.command("import_slides", FOLDER / SVS, FOLDER / TIFF, "--project", "bench")
    zooms = {slide["id"]: ZOOMS[Path(slide["name"]).name] for slide in imported}
    script = _ADD_TRAINEES.format(count=TRAINEES)
    cookies = json.loads(server.run("shell", "--no-imports", "-c", script).stdout)
    with server:
        # Workers that are still starting would compete for the cores.
        workers = eventually(server.workers)
        eventually(lambda: all(worker.cpu_percent(0.1) < 20 for worker in workers.values()), 120)
        api = server.client(token)
        classroom = start_class(api, api.get("/api/projects/").json()[0]["id"], *zooms)
        lesson = Lesson(server.port, psutil.Process(server.process.pid), classroom["id"], token, zooms)
        return uvloop.run(lesson.run(cookies))
