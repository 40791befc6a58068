"""A patient's name in the file name, header, label and macro, and who receives it from a real server."""

import json
import zipfile
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile

from annotations.exporting import SUFFIXES
from tests.routes import ROUTES
from tests.slides.slide_files import decode, flat, write_tiled
from tests.test_access import url_of

# `write_tiled` puts it in an Aperio header.
NAME = "Jane Doe"
# The label and macro are this colour, and the tissue is pink.
GREEN = (0, 255, 0)


def betrays(response):
    is_image = response.headers.get("content-type", "").startswith("image/")
    if is_image and (np.abs(decode(response.content).astype(int) - GREEN).max(2) < 60).any():
        return True
    return NAME.lower().encode() in response.content.lower() + str(response.headers.raw).lower().encode()


@pytest.fixture(scope="module")
def lab(server, tmp_path_factory):
    path = write_tiled(tmp_path_factory.mktemp("named") / f"{NAME}.svs", flat(600, 500), aperio=True)
    with tifffile.TiffWriter(path, append=True) as writer:
        for kind, subfile in (("thumbnail", 0), ("label", 1), ("macro", 9)):
            pixels = flat(60, 50, GREEN) if subfile else flat(60, 50)
            writer.write(pixels, description=f"Aperio\n{kind} {NAME}", subfiletype=subfile, metadata=None)
    [slide] = server.command("import_slides", path, "--project", "Named")
    clients = {}
    for role in ("expert", "trainee", "reader"):
        user = server.add_user(f"named-{role}", "Named", role)
        clients[role] = server.client(user["token"])
        clients[role].get(user["sign_in_url"])
    expert = clients["expert"]
    project = expert.get("/api/projects/").json()[0]["id"]
    case = expert.get(f"/api/slides/{slide['id']}/").json()["case"]
    diagnosis = expert.get(f"/api/projects/{project}/diagnoses/").json()[0]["id"]
    expert.patch(f"/api/cases/{case}/", json={"diagnosis": diagnosis})
    exercise = expert.post(f"/api/cases/{case}/teach/").json()["id"]
    attempt = clients["trainee"].post(f"/api/exercises/{exercise}/attempts/").json()
    ids = {"project": project, "case": case, "slide": slide["id"], "exercise": exercise}
    ids |= {"attempt": attempt["id"], "track": attempt["track"]}
    return SimpleNamespace(
        **clients, path=path, slide=slide["id"], attempt=attempt["id"], diagnosis=diagnosis, ids=ids
    )


def test_an_expert_gets_the_header_label_and_macro_and_no_cache_keeps_them(lab):
    header = lab.expert.get(f"/api/slides/{lab.slide}/header/")
    for response in (header, *(lab.expert.get(header.json()["images"][name]) for name in ("label", "macro"))):
        assert betrays(response)
        assert response.headers["cache-control"] == "private, no-store"
    assert lab.expert.get(f"/api/slides/{lab.slide}/images/other/").status_code == 404


def test_no_page_answer_tile_or_error_gives_the_name_to_a_trainee_or_reader(lab):
    pages = {name: target for name, (target, rules) in ROUTES.items() if "GET" in rules}
    urls = [url_of(name, lab.ids[target]) for name, target in pages.items() if target in lab.ids]
    tiles = ["image.dzi", "thumbnail.jpeg", "label.dzi", "macro.jpeg", "image_files/10/9_9.jpeg"]
    tiles += [f"{layer}_files/{level}/0_0.jpeg" for layer in ("image", "compact") for level in range(11)]
    urls += ["/", f"/api/slides/{lab.slide}/images/macro/", *(f"/tiles/{lab.slide}/{tile}" for tile in tiles)]

    def leaks():
        return [url for client in (lab.trainee, lab.reader) for url in urls if betrays(client.get(url))]

    assert lab.trainee.get(f"/attempts/{lab.attempt}/").status_code == 200
    assert lab.trainee.get(f"/tiles/{lab.slide}/thumbnail.jpeg").status_code == 200
    assert f"/attempts/{lab.attempt}/" in urls
    assert leaks() == []
    for diagnosis, status in (("wrong", 400), (lab.diagnosis, 200)):
        answer = lab.trainee.post(f"/api/attempts/{lab.attempt}/answer/", json={"diagnosis": diagnosis})
        assert (answer.status_code, betrays(answer)) == (status, False)
    assert leaks() == []
    whole = lab.path.read_bytes()
    lab.path.write_bytes(whole[:300])
    assert leaks() == []
    lab.path.unlink()
    assert leaks() == []
    lab.path.write_bytes(whole)


def test_no_export_holds_the_header_label_or_macro(server, lab, tmp_path):
    """An expert may know the name of the file, so this looks for the words beside it in the header."""
    square = {"type": "Polygon", "coordinates": [[[0, 0], [99, 0], [99, 99], [0, 0]]]}
    marks = tmp_path / "marks.geojson"
    marks.write_text(json.dumps({"type": "Feature", "geometry": square, "properties": {}}))
    server.command("import_annotations", marks, "--slide", lab.slide, "--label", "Epidermis")
    for kind in SUFFIXES:
        url = f"/api/slides/{lab.slide}/export/?format={kind}"
        assert {lab.trainee.get(url).status_code, lab.reader.get(url).status_code} == {403}
        files = [lab.expert.get(url).raise_for_status().content]
        if files[0].startswith(b"PK"):
            archive = zipfile.ZipFile(BytesIO(files[0]))
            files = [archive.read(name) for name in archive.namelist()]
            assert len(files) == 2, "only a mask and its legend"
        assert not any(word in file for file in files for word in (b"Aperio", b"Filename", b"macro"))
