"""`skinapp serve` and its workers, as real processes."""

import httpx
import psutil
import pytest

from tests.inference.fakes import tiny_encoder
from tests.inference.marking import marked_slide, remember_training
from tests.live import Server, eventually


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def marked(home, synthetic, tmp_path):
    """A server, not yet started, with a marked slide whose training takes four steps."""
    server = Server(home)
    server.token = server.add_user("admin", "Skin", "admin")["token"]
    marked_slide(server, "Skin", synthetic)
    remember_training(server, "Skin", steps=4, encoder=tiny_encoder(tmp_path / "encoder"))
    return server


def test_a_training_survives_kill_9_of_its_worker_and_then_of_the_whole_server(marked):
    with marked as server:
        api = server.client(server.token)
        [project] = api.get("/api/projects/").json()
        job = api.post(f"/api/projects/{project['id']}/train/", json={"kind": "segmentation"}).json()

        def state():
            return api.get(f"/api/jobs/{job['id']}/").json()["state"]

        eventually(lambda: state() == "running")
        first = server.workers()["long"]
        first.kill()
        eventually(lambda: state() == "queued")
        eventually(lambda: state() == "running")

        workers = server.workers().values()
        server.process.kill()
        server.process.wait()
        eventually(lambda: all(map(is_gone, workers)), 5)
        server.start()
        eventually(lambda: state() == "done", 180)
        assert len(api.get(f"/api/projects/{project['id']}/models/").json()) == 2


def test_stopping_the_server_stops_its_workers(home):
    with Server(home) as server:
        workers = eventually(lambda: len(server.workers()) == 2 and server.workers()).values()
    assert server.process.returncode == 0
    assert all(map(is_gone, workers))


def test_it_listens_on_loopback_only_and_never_loads_torch(server):
    process = psutil.Process(server.process.pid)
    httpx.get(f"{server.url}/api/schema/").raise_for_status()
    assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert not any("libtorch" in mapped.path for mapped in process.memory_maps())


def test_a_taken_port_or_home_is_one_clear_line(server, home):
    for other, cause in [(Server(home), "Try another --port"), (server, "already serves")]:
        done = other.run("serve", "--port", server.port)
        assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True)


def test_the_openapi_document_is_valid_and_has_no_gaps(server):
    done = server.run("spectacular", "--validate", "--fail-on-warn")
    assert done.returncode == 0, done.stderr
