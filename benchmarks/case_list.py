"""How long the case list takes on a real server, in projects of 5,000 and 50,000 slides.

The slides are database rows with invented names. No file is read, so thumbnails are not timed.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.live import Server

SIZES = (5_000, 50_000)
REPEATS = 7
PAGE_SIZE = 50
# The longest wait that still reads as an immediate answer to a click.
TARGET_MS = 250
SITES = ["Back", "Left forearm", "Right cheek", "Scalp", "Shoulder", "Thigh"]
# Pages are counted from the nearer end, so the middle one is the slowest.
VIEWS = {
    "First page": "",
    "Middle page": "?page={middle}",
    "Last page": "?page=1000000",
    "Search for one case": "?q=S-000123",
    "Search with many hits, middle page": "?q=nevus+back&page={middle}",
    "Sorted by patient, middle page": "?sort=patient&page={middle}",
    "Sorted by diagnosis, middle page": "?sort=diagnosis&page={middle}",
    "No marks yet, middle page": "?status=unmarked&page={middle}",
    "Uncalibrated H&E": "?scale=uncalibrated&stain=H%26E",
    "Not in a split yet, middle page": "?split=none&page={middle}",
}


def fill(size: int) -> None:
    """A case and a patient for each slide, which is the most that the list can have to search."""
    import django

    django.setup()
    from annotations.models import Operation, Shape
    from slides.models import Case, Patient, Slide
    from slides.ordering import neighbours
    from workspace.models import Project

    draw = random.Random(size)
    project = Project.objects.get(name=str(size))
    diagnoses = [*project.diagnoses.all(), None]
    numbers = draw.sample(range(size), size)
    patients = Patient.objects.bulk_create(Patient(project=project, code=f"P{n:06}") for n in range(size))
    cases = Case.objects.bulk_create(
        Case(
            project=project,
            patient=patient,
            name=f"S-{number:06}",
            site=draw.choice(SITES),
            diagnosis=draw.choice(diagnoses),
        )
        for number, patient in zip(numbers, patients, strict=True)
    )
    slides = Slide.objects.bulk_create(
        Slide(
            project=project,
            case=case,
            name=f"{case.name}-A1.svs",
            stain=draw.choice(["H&E"] * 9 + ["SOX10"]),
            source=f"/scans/{case.name}-A1.svs",
            fingerprint=64 * "0",
            format="aperio",
            ready=True,
            width=80_000,
            height=60_000,
            bounds=[0, 0, 80_000, 60_000],
            **dict.fromkeys(["mpp_x", "mpp_y"], draw.choice([0.25] * 9 + [None])),
        )
        for case in cases
    )
    edits = Operation.objects.bulk_create(Operation(slide=slide, sequence=1) for slide in slides[::5])
    dot = {"type": "Point", "coordinates": [1, 1]}
    Shape.objects.bulk_create(
        Shape(slide=edit.slide, operation=edit, uid=edit.pk, geometry=dot) for edit in edits
    )
    print(median_ms(lambda: neighbours(draw.choice(slides))))


def median_ms(work) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        server = Server(home)
        server.add_user("expert", str(size), "expert")
        neighbours = subprocess.check_output(
            [sys.executable, "-m", "benchmarks.case_list", str(size)],
            env={**server.env, "DJANGO_SETTINGS_MODULE": "skinapp.settings"},
            cwd=Path(__file__).parents[1],
        )
        with server:
            user = server.add_user("expert", str(size), "expert")
            client = server.client(user["token"])
            client.get(user["sign_in_url"])
            [project] = client.get("/api/projects/").json()
            path, urls = f"/projects/{project['id']}/cases/", {}
            for name, query in VIEWS.items():
                count = client.get(f"/api{path}{query}").json()["count"]
                urls[name] = path + query.format(middle=count // PAGE_SIZE // 2)
            urls["API, last 100"] = f"/api{path}?offset={size - 100}"
            times = {
                name: median_ms(lambda url=url: client.get(url).raise_for_status())
                for name, url in urls.items()
            }
    return times | {"Next and previous slide (no HTTP)": float(neighbours)}


def main() -> bool:
    columns = [measure(size) for size in SIZES]
    print(f"| Median of {REPEATS}, ms | {' | '.join(f'{size:,} slides' for size in SIZES)} |")
    print(f"| --- |{' ---: |' * len(SIZES)}")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.0f}' for column in columns)} |")
    met = max(columns[-1].values()) <= TARGET_MS
    print(f"\nTarget, every view within {TARGET_MS} ms: {'met' if met else 'missed'}.")
    return met


if __name__ == "__main__":
    fill(int(sys.argv[1]))
