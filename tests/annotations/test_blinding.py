"""Whatever a blinded expert can fetch must be the same before and after others record their findings."""

import io
import re
import uuid
import zipfile

import pytest
from django.urls import reverse

from annotations.cells import Cell, save_cell_set
from annotations.exporting import SUFFIXES
from inference.catalogue import KINDS
from slides.importing import add_slide
from tests.annotations.readers import Expert
from tests.slides.slide_files import flat, write_tiled
from tests.test_access import ROUTES, objects, url_of  # noqa: F401
from tutoring import attempts
from workspace.access import Action, allowed

MARKER = "planted-by-a-colleague"
REFERENCE = "Invasive melanoma, pT1a"
# What differs from one request to the next, and the count of a slide's edits, which syncing needs.
NOISE = re.compile(
    rb'csrfmiddlewaretoken" value="\w+"|"sequence": ?\d+|\d\d:\d\d(:\d\d[.\d]*)?|>(now|[^<>]* ago)<'
)


def content(response):
    body = b"".join(response.streaming_content) if response.streaming else response.content
    if zipfile.is_zipfile(io.BytesIO(body)):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return response.status_code, NOISE.sub(b"", body)


def every_url(things, neighbour):
    named = [(name, target) for name, (target, rules) in ROUTES.items() if "GET" in rules]
    urls = [url_of(name, getattr(things, target).pk) for name, target in named]
    reference = things.project.diagnoses.get(name=REFERENCE).pk
    queries = ["q=pT1a", f"diagnosis={reference}", "sort=diagnosis", "sort=-diagnosis"]
    queries += [f"status={key}" for key in ("marked", "unmarked", "diagnosed", "undiagnosed", "open")]
    asked = {"cases": queries, "api-cases": queries, "api-shapes": ["after=1"], "api-past-shapes": ["at=99"]}
    asked["models"] = asked["api-train"] = [f"kind={name}" for name in KINDS]
    asked["api-cell-set"] = ["left=0&top=0&right=99&bottom=99"]
    asked["api-export-annotations"] = [f"format={each}" for each in SUFFIXES]
    for name, target in named:
        urls += [f"{url_of(name, getattr(things, target).pk)}?{query}" for query in asked.get(name, [])]
    return urls + [reverse("compare", args=[neighbour.pk]) + query for query in ("", "?q=pT1a")]


def plant(things, colleague, cast):
    slide, case = things.slide, things.case
    for code, place in (("DMN-M", (0, 0, 77, 77)), ("MIT", (33, 33)), ("ROI", (0, 0, 88, 88))):
        shape = colleague.draw(code, *place, note=MARKER)
    line = {"type": "LineString", "coordinates": [[0, 0], [0, 444]]}
    colleague.change(uuid.uuid4(), {"kind": "ruler", "geometry": line, "note": MARKER})
    colleague.diagnose("Melanoma in situ", comment=MARKER)
    colleague.call("patch", "api-measurements", case, {"ulceration": "present"})
    colleague.call("patch", "api-case", case, {"diagnosis": slide.project.diagnoses.get(name=REFERENCE).pk})
    slide.comments.create(project=slide.project, user=colleague.user, shape=shape, text=MARKER)
    save_cell_set(slide, [Cell(1, 1, "Nucleus")], name=MARKER)
    things.attempt.refresh_from_db()
    attempts.answer(things.attempt, slide.project.diagnoses.get(name=REFERENCE).pk, None)


@pytest.mark.parametrize("role", ["expert", "admin"])
def test_no_route_tells_a_blinded_expert_anything_until_they_submit(objects, cast, role, tmp_path):  # noqa: F811
    slide, project = objects.slide, objects.project
    project.reviews.all().delete()
    project.cases.update(diagnosis=None)
    # Sorting by diagnosis needs another case to sort against.
    neighbour = add_slide(project, write_tiled(tmp_path / "Another.tif", flat(300, 300)))[0]
    project.cases.filter(slides=neighbour).update(diagnosis=project.diagnoses.get(name="Blue nevus"))
    reader, colleague = Expert(slide, "blinded", role), Expert(slide, "colleague")
    colleague.assign(reader, colleague)
    colleague.submit()
    reader.draw("EP", 0, 0, 10, 10)
    urls = every_url(objects, neighbour)

    def walk():
        return {url: content(reader.client.get(url)) for url in urls}

    before = walk()
    plant(objects, colleague, cast)
    after = walk()
    assert [url for url in urls if MARKER.encode() in after[url][1]] == []
    changed = {url: set(after[url][1].splitlines()) ^ set(before[url][1].splitlines()) for url in urls}
    assert {url: changed[url] for url in urls if after[url] != before[url]} == {}
    assert [url for url in urls if "?" in url and after[url][0] not in (200, 403)] == []
    refused = {url for url in urls if after[url][0] == 403}
    for name in ("api-predictions", "api-cell-set", "api-cell-dots", "review-attempt", "adjudicate"):
        assert url_of(name, getattr(objects, ROUTES[name][0]).pk) in refused
    # Tile layers ask this.
    assert not allowed(reader.user, Action.VIEW_PREDICTION, slide)

    reader.submit()
    seen = walk()
    for name, target in (("api-shapes", slide), ("api-opinions", slide.case), ("api-comments", slide)):
        assert MARKER.encode() in seen[reverse(name, args=[target.pk])][1]
    assert MARKER.encode() in seen[reverse("api-export-annotations", args=[slide.pk]) + "?format=geojson"][1]
    assert REFERENCE.encode() in seen[reverse("teaching", args=[project.pk])][1]
    assert allowed(reader.user, Action.VIEW_PREDICTION, slide)
