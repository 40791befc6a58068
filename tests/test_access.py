"""Every route, by every method, as every role. A route that is missing from the table fails."""

import uuid
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from annotations.cells import Cell, save_cell_set
from inference.models import ModelVersion
from slides import uploads
from tutoring import attempts, courses
from workspace import accounts
from workspace.models import Role

ADMIN = {"admin"}
STAFF = {"admin", "expert"}
LEARNERS = {"admin", "expert", "trainee"}
MEMBERS = set(Role.values)
TRAINEE = {"trainee"}
EXPERT = {"expert"}

PUBLIC = {"health", "sign-in", "sign-in-link", "sign-out", "invitation", "api-schema", "api-docs"}
ANY_ACCOUNT = {"projects", "account", "api-projects"}

# Route: the object that its URL names, and who may use each method.
ROUTES = {
    # workspace
    "project": ("project", {"GET": MEMBERS}),
    "people": ("project", {"GET": ADMIN}),
    "jobs": ("project", {"GET": STAFF}),
    "membership": ("membership", {"POST": ADMIN}),
    "withdraw-invitation": ("invitation", {"POST": ADMIN}),
    "api-invitations": ("project", {"POST": STAFF}),
    "api-jobs": ("project", {"GET": STAFF}),
    "api-job": ("job", {"GET": STAFF}),
    "api-cancel-job": ("job", {"POST": STAFF}),
    # slides
    "cases": ("project", {"GET": STAFF}),
    "compare": ("slide", {"GET": STAFF}),
    "add-slides": ("project", {"GET": STAFF}),
    "api-slides": ("project", {"GET": STAFF}),
    "diagnoses": ("project", {"GET": STAFF}),
    "add-diagnosis": ("project", {"GET": STAFF, "POST": STAFF}),
    "diagnosis": ("diagnosis", {"GET": STAFF, "POST": STAFF}),
    "api-diagnoses": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-diagnosis": ("diagnosis", {"PATCH": STAFF, "DELETE": STAFF}),
    "import-cases": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-import-cases": ("project", {"POST": STAFF}),
    "api-slide": ("slide", {"GET": STAFF, "PATCH": STAFF, "DELETE": STAFF}),
    "case": ("case", {"GET": STAFF}),
    "calibrate-slide": ("slide", {"GET": STAFF}),
    "slices": ("slide", {"GET": STAFF}),
    "api-cases": ("project", {"GET": STAFF}),
    "api-scales": ("project", {"POST": STAFF}),
    "api-restore-scales": ("project", {"POST": STAFF}),
    "api-scale": ("slide", {"PUT": STAFF, "DELETE": STAFF}),
    "api-move-slide": ("slide", {"POST": STAFF}),
    "api-prepare-slide": ("slide", {"POST": STAFF}),
    "api-slices": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-slide-header": ("slide", {"GET": STAFF}),
    "api-slide-image": ("slide", {"GET": STAFF}),
    "api-case": ("case", {"GET": STAFF, "PATCH": STAFF, "DELETE": STAFF}),
    "api-uploads": ("project", {"POST": STAFF, "OPTIONS": STAFF}),
    "api-finish-batch": ("project", {"POST": STAFF}),
    "api-upload": ("upload", {"HEAD": EXPERT, "PATCH": EXPERT, "DELETE": EXPERT}),
    # annotations
    "exchange": ("slide", {"GET": STAFF}),
    "export-project": ("project", {"GET": STAFF}),
    "api-import-annotations": ("slide", {"POST": STAFF}),
    "api-export-annotations": ("slide", {"GET": STAFF}),
    "api-export-project": ("project", {"POST": STAFF}),
    "api-exported": ("job", {"GET": EXPERT}),
    "slide": ("slide", {"GET": STAFF}),
    "labels": ("project", {"GET": STAFF}),
    "api-labels": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-label": ("label", {"PATCH": STAFF, "DELETE": STAFF}),
    "api-label-totals": ("slide", {"GET": STAFF}),
    "api-shapes": ("slide", {"GET": STAFF}),
    "api-history": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-past-shapes": ("slide", {"GET": STAFF}),
    "api-comments": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-comment": ("comment", {"DELETE": EXPERT}),
    "api-operations": ("slide", {"POST": STAFF}),
    "api-cell-sets": ("slide", {"GET": STAFF, "POST": STAFF}),
    "api-cell-set": ("cell_set", {"GET": STAFF, "DELETE": STAFF}),
    "api-cell-dots": ("cell_set", {"GET": STAFF}),
    "api-measurements": ("case", {"GET": STAFF, "PATCH": STAFF}),
    "case-report": ("case", {"GET": STAFF}),
    "review": ("project", {"GET": STAFF}),
    "adjudicate": ("slide", {"GET": STAFF}),
    "api-opinions": ("case", {"GET": STAFF, "POST": STAFF}),
    "api-readings": ("case", {"GET": STAFF}),
    "api-consensus": ("case", {"POST": STAFF}),
    "api-experts": ("project", {"GET": STAFF}),
    "api-assignments": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-assignment": ("assignment", {"DELETE": STAFF}),
    "api-submit": ("assignment", {"POST": EXPERT}),
    "api-approve": ("assignment", {"POST": STAFF}),
    "api-return": ("assignment", {"POST": STAFF}),
    # inference
    "models": ("project", {"GET": STAFF, "POST": ADMIN}),
    "model-make-current": ("version", {"POST": ADMIN}),
    "model-predict-all": ("version", {"POST": ADMIN}),
    "api-train": ("project", {"POST": ADMIN}),
    "api-models": ("project", {"GET": STAFF}),
    "api-model-make-current": ("version", {"POST": ADMIN}),
    "api-predictions": ("slide", {"GET": STAFF, "POST": STAFF}),
    # studies
    "api-track-events": ("track", {"POST": TRAINEE}),
    # tutoring
    "practice": ("project", {"GET": LEARNERS}),
    "teaching": ("project", {"GET": STAFF}),
    "withdraw-exercise": ("exercise", {"POST": STAFF}),
    "start-attempt": ("exercise", {"POST": LEARNERS}),
    "attempt": ("attempt", {"GET": TRAINEE}),
    "review-attempt": ("attempt", {"GET": STAFF}),
    "api-offer-case": ("case", {"POST": STAFF}),
    "api-exercises": ("project", {"GET": LEARNERS}),
    "api-start-attempt": ("exercise", {"POST": LEARNERS}),
    "api-answer": ("attempt", {"POST": TRAINEE}),
}
SOCKETS = {"project-socket": ("project", STAFF), "slide-socket": ("slide", STAFF)}
METHODS = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]


@pytest.fixture
def objects(project, cast, slide):
    """One of everything. The expert owns the upload and job, and the trainee an unanswered attempt."""
    case = slide.case
    case.diagnosis = project.diagnoses.first()
    case.save()
    exercise = courses.offer_case(case, cast.expert)
    attempt = attempts.start(exercise, cast.trainee)
    accounts.invitation_path(project, Role.READER, cast.admin)
    settings = {"length": "quick", "steps": 1, "seed": 0, "encoder": "resnet18", "stain": "H&E"}
    empty = {"classes": [], "training_set": [], "splits": {}, "scores": {}, "notes": []}
    return SimpleNamespace(
        project=project,
        slide=slide,
        case=case,
        exercise=exercise,
        attempt=attempt,
        track=attempt.track,
        assignment=project.assignments.create(review=project.reviews.create(case=case), user=cast.expert),
        comment=slide.comments.create(project=project, user=cast.expert, shape=uuid.uuid4(), text="Look"),
        membership=cast.reader.memberships.get(),
        invitation=project.invitations.get(),
        job=project.jobs.create(kind="none", title="A job", user=cast.expert, queue="quick"),
        upload=uploads.begin(project, cast.expert, "a.svs", 10, None),
        diagnosis=project.diagnoses.last(),
        label=project.labels.last(),
        cell_set=save_cell_set(slide, [Cell(1, 1, "Nucleus")], name="Nuclei"),
        version=ModelVersion.objects.create(
            project=project,
            kind="segmentation",
            number=1,
            settings=settings,
            synthetic=True,
            training_seconds=1,
            **empty,
        ),
    )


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
def live(server, synthetic):
    tokens = {role: server.add_user(f"walk-{role}", "Walk", role)["token"] for role in Role.values}
    tokens["outsider"] = server.add_user("walk-outsider", "Another walk", "admin")["token"]
    [slide] = server.command("import_slides", synthetic.path, "--project", "Walk")
    [project] = server.client(tokens["admin"]).get("/api/projects/").json()
    return SimpleNamespace(tokens={**tokens, "nobody": "wrong"}, slide=slide["id"], project=project["id"])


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
