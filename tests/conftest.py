import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.test import Client
from hypothesis import settings

from slides.importing import add_slide
from slides.synthetic import make_slide
from tests.live import Server
from tests.warm import WarmServer
from workspace import accounts
from workspace.jobs import services
from workspace.models import Role

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared"
    if not (path / "data").is_dir():
        pytest.skip("needs the real data in ../shared")
    return path


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """A small synthetic slide: its `path`, and the `truth` about it."""
    path = tmp_path_factory.mktemp("slides") / "Doe-Jane-1961.tif"
    truth = make_slide(path, seed=1, diagnosis_class="T1a", slices=2, slice_width_um=700, mpp=1)
    return SimpleNamespace(path=path, truth=truth)


@pytest.fixture
def project(db):
    return accounts.create_project("Skin")


@pytest.fixture
def cast(project):
    """A user for each role in `project`, and an `outsider` who is an admin elsewhere."""
    users = {name: accounts.find_or_create_user(name) for name in [*Role.values, "outsider"]}
    for role in Role:
        accounts.set_role(project, users[role], role)
    accounts.create_project("Elsewhere", users["outsider"])
    return SimpleNamespace(**users)


@pytest.fixture
def as_user(db):
    """`as_user(cast.expert)` is a signed-in client."""

    def sign_in(user):
        client = Client()
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def slide(project, synthetic):
    return add_slide(project, synthetic.path)[0]


@pytest.fixture
def inline_services(monkeypatch):
    """Calls to resident workers are answered in this process."""
    monkeypatch.setattr(services, "wake", services.answer_calls)
    monkeypatch.setattr(services, "transaction", SimpleNamespace(on_commit=lambda call, **_: call()))


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated")
    Server(home).add_user("founder", "First", "admin")
    return home


@pytest.fixture
def home(migrated_home, tmp_path):
    """A home with its tables made, which saves each test the migrations."""
    return shutil.copytree(migrated_home, tmp_path / "home")


@pytest.fixture(scope="session")
def server(migrated_home, tmp_path_factory):
    """One real server for all tests. Each works in a project of its own."""
    home = shutil.copytree(migrated_home, tmp_path_factory.mktemp("server") / "home")
    with WarmServer(home) as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()
