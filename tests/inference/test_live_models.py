"""The commands, the real server and its worker."""

import json

import numpy as np
import psutil
import pytest
import shapely
from PIL import Image

from tests.live import Server, eventually

NAMES = {"BG": "Background", "EP": "Epidermis", "DE": "Dermis"}
KIND = {"kind": "segmentation"}


@pytest.fixture
def marked(home, synthetic, encoder):
    """An installation whose project Skin has one marked slide, and that slide's id."""
    server = Server(home, env={"SKINAPP_ENCODER": encoder})
    [slide] = server.command("import_slides", synthetic.path, "--project", "Skin")
    features = [
        {
            "type": "Feature",
            "geometry": shapely.geometry.mapping(stroke),
            "properties": {"classification": {"name": NAMES[code]}},
        }
        for code, stroke in synthetic.truth.sparse_marks(seed=0)
        if code in NAMES
    ]
    (home / "marks.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    server.command("import_annotations", "marks.geojson", "--slide", slide["id"])
    return server, slide["id"]


def test_the_commands_learn_the_layers_and_a_killed_training_harms_nothing(marked, synthetic, home):
    server, slide = marked
    predict = ("predict", "segmentation", "--project", "Skin", "--slide", slide, "--out")
    too_early = server.run(*predict, "mask.png")
    assert too_early.returncode == 1
    assert too_early.stderr == "Error: This project has no segmentation model yet. Train one first.\n"

    version = server.command("train", "segmentation", "--project", "Skin", "--steps", 40)
    assert (version["number"], version["current"], version["scores"]) == (1, True, {})
    server.command(*predict, "mask.png")
    classes = json.loads((home / "mask.json").read_text())["classes"]
    assert classes == {"1": "Background", "2": "Epidermis", "3": "Dermis"}
    mask, truth = np.asarray(Image.open(home / "mask.png")), synthetic.truth.mask(4)
    for value, code in [(1, 0), (2, 2), (3, 3)]:
        assert np.mean(mask[truth == code] == value) > 0.6

    token = server.add_user("ada", "Skin", "admin")["token"]
    with server, server.client(token) as api:
        [project] = api.get("/api/projects/").json()
        job = api.post(f"/api/projects/{project['id']}/train/", json=KIND | {"slide": slide}).json()

        def job_now():
            return api.get(f"/api/jobs/{job['id']}/").json()

        def overlays():
            return api.get(f"/api/slides/{slide}/predictions/").json()["overlays"]

        eventually(lambda: job_now()["progress"] > 0, 60)
        server.workers()["long"].kill()
        [old] = overlays()
        tile = api.get(old["layers"][0]["dzi_url"].replace(".dzi", "_files/8/0_0.png"))
        assert (tile.status_code, tile.headers["content-type"]) == (200, "image/png")

        eventually(lambda: job_now()["state"] not in ("queued", "running"), 180)
        assert job_now()["state"] == "done"
        assert [each["title"][-1] for each in overlays()] == ["2", "1"]
        assert not list((home / "unfinished-models").iterdir())
        assert api.get(f"/api/projects/{project['id']}/models/").status_code == 200
        assert not any("libtorch" in each.path for each in psutil.Process(server.process.pid).memory_maps())
