"""The commands, the real server and its worker, with the real segmentation."""

import json

import numpy as np
import psutil
from PIL import Image

from tests.inference.marking import marked_slide
from tests.live import eventually

STEPS = 4
UNMISTAKABLE = 12345


def test_a_killed_training_resumes_and_harms_nothing_and_its_model_works_in_another_project(
    server, synthetic, encoder, tmp_path
):
    slide, ours = marked_slide(server, "Killed", synthetic), ("segmentation", "--project", "Killed")
    too_early = server.run("predict", *ours, "--slide", slide, "--out", tmp_path / "mask.png")
    assert too_early.returncode == 1
    assert too_early.stderr == "Error: This project has no segmentation model yet. Train one first.\n"
    first = server.command("train", *ours, "--steps", STEPS, "--encoder", encoder)
    assert (first["number"], first["current"], first["scores"]) == (1, True, {})

    api = server.client(server.add_user("killer", "Killed", "admin")["token"])
    [project] = api.get("/api/projects/").json()
    marks = api.get(f"/api/slides/{slide}/shapes/").raise_for_status().json()
    server.command("predict", *ours, "--slide", slide, "--out", tmp_path / "mask.png")
    classes = json.loads((tmp_path / "mask.json").read_text())["classes"]
    assert classes == {"1": "Background", "2": "Epidermis", "3": "Dermis"}

    job, worker = frozen_after_a_checkpoint(server, api, project["id"])
    try:
        # Only a training that goes on from its checkpoint leaves the first point of its curve alone.
        [path] = server.home.glob(f"checkpoints/{project['id']}-*/curves.json")
        saved = json.loads(path.read_text())
        [(name, points)] = saved["curves"].items()
        points[0][1] = UNMISTAKABLE
        path.write_text(json.dumps(saved))
    finally:
        worker.kill()
    old = api.get(f"/api/slides/{slide}/predictions/").json()["overlays"][0]
    tile = api.get(old["layers"][0]["dzi_url"].replace(".dzi", "_files/8/0_0.png"))
    assert (tile.status_code, tile.headers["content-type"]) == (200, "image/png")

    eventually(lambda: has_ended(api, job), 180)
    report = api.get(f"/api/models/{job}/").json()
    assert report["current"]
    assert (report["curves"][name][0][1], report["curves"][name][-1][0]) == (UNMISTAKABLE, STEPS)
    assert not list(server.home.glob(f"checkpoints/{project['id']}-*"))
    assert api.get(f"/api/slides/{slide}/shapes/").json() == marks

    server.command("make_current", *ours, "--number", 1)
    server.command("export_model", *ours, "--out", tmp_path / "model.zip")
    assert server.command("import_model", tmp_path / "model.zip", "--project", "Adopted")["imported"]
    theirs = ("segmentation", "--project", "Adopted")
    server.command("predict", *theirs, "--slide", slide, "--out", tmp_path / "again.png")
    assert np.array_equal(Image.open(tmp_path / "mask.png"), Image.open(tmp_path / "again.png"))
    assert not any("libtorch" in each.path for each in psutil.Process(server.process.pid).memory_maps())


def has_ended(api, job):
    return api.get(f"/api/jobs/{job}/").json()["state"] not in ("queued", "running")


def frozen_after_a_checkpoint(server, api, project):
    """A training and its suspended worker. A slow test may miss the moment, and then tries with another."""

    def has_checkpoint():
        return any(server.home.glob(f"checkpoints/{project}-*/checkpoints/*.safetensors"))

    for _ in range(5):
        job = api.post(f"/api/projects/{project}/train/", json={"kind": "segmentation"}).json()["id"]
        worker = server.workers()["long"]
        eventually(lambda job=job: has_checkpoint() or has_ended(api, job), 120)
        worker.suspend()
        eventually(lambda worker=worker: worker.status() == psutil.STATUS_STOPPED)
        if has_checkpoint() and api.get(f"/api/models/{job}/").status_code == 404:
            return job, worker
        worker.resume()
        eventually(lambda job=job: has_ended(api, job), 120)
    raise AssertionError("No training was caught between a checkpoint and its end.")
