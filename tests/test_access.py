"""Every route, by every method, as every role. A route that is missing from `routes` fails."""

import uuid
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.roles import LEARNERS, STAFF
from tests.routes import ROUTES, TABLES
from tests.slides.slide_files import flat, write_tiled
from tests.tutoring.classes import start_class
from workspace.models import Role

PUBLIC = {"health", "sign-in", "sign-in-link", "sign-out", "invitation", "api-schema", "api-docs"}
PUBLIC |= {"join-study", "join-course"}
ANY_ACCOUNT = {"projects", "account", "api-projects"}
SOCKETS = {"project-socket": ("project", STAFF), "slide-socket": ("slide", STAFF)}
SOCKETS |= {"class-socket": ("classroom", LEARNERS)}
METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]


@pytest.fixture
def objects(project, cast, slide):
    """One of everything. The expert owns the upload and job, and the trainee an unanswered attempt."""
    case = slide.case
    case.diagnosis = project.diagnoses.first()
    case.save()
    made = SimpleNamespace(project=project, cast=cast, case=case, slide=slide)
    for table in TABLES:
        if hasattr(table, "add_objects"):
            table.add_objects(made)
    return made


def patterns(resolver):
    for entry in resolver.url_patterns:
        yield from patterns(entry) if hasattr(entry, "url_patterns") else [entry]


def url_of(name, pk):
    """Any other part of the URL is filled with a value of its type."""
    [pattern] = [pattern for pattern in patterns(get_resolver()) if pattern.name == name]
    fillers = {"IntConverter": 1, "UUIDConverter": uuid.uuid4()}
    parts = {
        part: fillers.get(type(kind).__name__, "label") for part, kind in pattern.pattern.converters.items()
    }
    return reverse(name, kwargs={**parts, "pk": pk})


def attempt_without_effect(client, method, url):
    with transaction.atomic():
        response = client.generic(method, url)
        transaction.set_rollback(True)
    return response


def is_turned_away(response):
    return response.status_code in (401, 405) or response.get("Location", "").startswith("/sign-in/")


def test_the_table_lists_every_route_and_socket():
    from skinapp.asgi import socket_routes

    names = [pattern.name for pattern in patterns(get_resolver())]
    assert set(names) == {*PUBLIC, *ANY_ACCOUNT, *ROUTES}
    assert len(names) == len(set(names))
    assert [route.name for route in socket_routes] == list(SOCKETS)


@pytest.mark.parametrize("who", [*Role.values, "outsider"])
def test_each_role_gets_what_the_table_says(who, cast, objects, as_user):
    client = as_user(getattr(cast, who))
    wrong = []
    for name, (target, rules) in ROUTES.items():
        url = url_of(name, getattr(objects, target).pk)
        for method in METHODS:
            status = attempt_without_effect(client, method, url).status_code
            if method not in rules:
                right = status == 405
            elif who in rules[method]:
                # An empty request may well be a bad one, and a filled-in part may name nothing.
                right = status not in (401, 403, 405) and (status != 404 or url.count("/label"))
            else:
                right = status == (404 if who == "outsider" else 403)
            if not right:
                wrong.append((name, method, status))
    assert wrong == []


def test_someone_who_is_not_signed_in_gets_nothing(objects):
    urls = [url_of(name, getattr(objects, target).pk) for name, (target, _) in ROUTES.items()]
    for url in urls + [reverse(name) for name in ANY_ACCOUNT]:
        for method in METHODS:
            assert is_turned_away(Client().generic(method, url)), (url, method)


@pytest.fixture(scope="module")
def live(server, synthetic, tmp_path_factory):
    tokens = {role: server.add_user(f"walk-{role}", "Walk", role)["token"] for role in Role.values}
    tokens["outsider"] = server.add_user("walk-outsider", "Another walk", "admin")["token"]
    [slide] = server.command("import_slides", synthetic.path, "--project", "Walk")
    [project] = server.client(tokens["admin"]).get("/api/projects/").json()
    other = write_tiled(tmp_path_factory.mktemp("walk") / "taught.tif", flat(300, 300))
    [taught] = server.command("import_slides", other, "--project", "Walk")
    classroom = start_class(server.client(tokens["expert"]), project["id"], taught["id"])
    ids = {"slide": slide["id"], "project": project["id"], "classroom": classroom["id"]}
    return SimpleNamespace(tokens={**tokens, "nobody": "wrong"}, **ids)


def can_connect(url, token, **options):
    try:
        with connect(
            url.replace("http", "ws", 1), additional_headers={"Authorization": f"Token {token}"}, **options
        ):
            return True
    except InvalidStatus:
        return False


def test_sockets_admit_only_the_roles_in_the_table(server, live):
    from skinapp.asgi import socket_routes

    for route in socket_routes:
        target, roles = SOCKETS[route.name]
        url = f"{server.url}/{str(route.pattern).replace('<uuid:pk>', getattr(live, target))}"
        assert {who for who, token in live.tokens.items() if can_connect(url, token)} == roles


def test_a_socket_opened_by_another_site_is_refused(server, live):
    url = f"{server.url}/ws/slides/{live.slide}/"
    assert can_connect(url, live.tokens["admin"], origin=server.url)
    assert not can_connect(url, live.tokens["admin"], origin="https://elsewhere.example")


@pytest.mark.parametrize("path", ["image.dzi", "image_files/9/0_0.jpeg", "thumbnail.jpeg"])
def test_tiles_follow_the_same_rule_even_when_cached(server, live, path):
    url = f"/tiles/{live.slide}/{path}"
    statuses = {who: server.client(token).get(url).status_code for who, token in live.tokens.items()}
    assert statuses == {
        "admin": 200,
        "expert": 200,
        "reader": 403,
        "trainee": 403,
        "outsider": 404,
        "nobody": 401,
    }
