"""Requests that no page of ours would send get a plain refusal."""

import json
import socket
from uuid import uuid4

import httpx
import pytest
from django.urls import reverse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from studies.models import Track
from tutoring import attempts, courses
from workspace.bodies import ANYONE_BYTES, SIGNED_IN_BYTES
from workspace.models import Project

ODD_VALUES = [
    '"\\ud800"',
    '"a\\u0000b"',
    '"NaN"',
    "1e999",
    "9" * 400,
    "-1",
    "[[]]",
    '{"a": 1}',
    "null",
    "true",
]


def answer_to_headers(server, length, token):
    headers = f"Host: localhost\r\nContent-Length: {length}\r\nAuthorization: Token {token}"
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(f"POST /api/projects/ HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        return connection.recv(1000)


def test_a_body_that_is_said_to_be_too_large_is_refused_before_it_is_sent(server):
    assert answer_to_headers(server, ANYONE_BYTES + 1, "wrong").startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(("size", "status"), [(ANYONE_BYTES, 401), (ANYONE_BYTES + 1, 413)])
def test_a_body_of_unstated_length_is_cut_off_at_the_limit(server, size, status):
    response = httpx.post(f"{server.url}/api/projects/", content=iter([b" " * size]), timeout=60)
    assert (response.status_code, "Sign in first" in response.json()["detail"]) == (status, status == 413)


def test_someone_who_is_signed_in_may_send_more_but_not_without_limit(server):
    token = server.add_user("sender", "Large bodies", "admin")["token"]
    body = b'{"name": "Padded"}' + b" " * ANYONE_BYTES
    with server.client(token) as api:
        sent = api.post("/api/projects/", content=body, headers={"Content-Type": "application/json"})
    assert sent.status_code == 201
    assert answer_to_headers(server, SIGNED_IN_BYTES + 1, token).startswith(b"HTTP/1.1 413")


def test_a_socket_with_a_malformed_origin_is_refused(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"{server.url.replace('http', 'ws')}/ws/projects/{uuid4()}/", origin="http://[")


def test_odd_json_in_any_field_is_never_a_server_error(project, slide, cast, as_user):
    slide.case.diagnosis = project.diagnoses.first()
    slide.case.save()
    attempt = attempts.start(courses.offer_case(slide.case, None), cast.admin)
    event = [0, 0, 0, 10, 10, 0, 0, 10, 1, 1]
    batch = {"id": uuid4(), "slide": slide.pk, "visit": 1, "events": [event]}
    requests = {
        reverse("api-projects"): {"name": "New"},
        reverse("api-invitations", args=[project.pk]): {"role": "trainee"},
        reverse("api-finish-batch", args=[project.pk]): {"batch": uuid4()},
        reverse("api-train", args=[project.pk]): {"kind": "segmentation", "slide": None, "length": None},
        reverse("api-predictions", args=[slide.pk]): {"kind": "segmentation"},
        reverse("api-track-events", args=[attempt.track_id]): batch,
        reverse("api-answer", args=[attempt.pk]): {"diagnosis": uuid4(), "confidence": 1},
    }
    client = as_user(cast.admin)
    client.raise_request_exception = False
    failed = []
    for url, good in requests.items():
        for body in ["ODD", *({**good, field: "ODD"} for field in good)]:
            for odd in ODD_VALUES:
                text = json.dumps(body, default=str).replace('"ODD"', odd)
                if client.post(url, text, "application/json").status_code >= 500:
                    failed.append((url, text))
    assert failed == []


@pytest.mark.parametrize(
    "events", [[["NaN"] * 10], [[1] * 10] * 2001, [[1] * 11]], ids=["NaN", "many", "wide"]
)
def test_unusable_viewport_events_are_refused_in_a_few_words(project, slide, cast, as_user, events):
    track = Track.objects.create(project=project, case=slide.case, user=cast.trainee)
    url, batch = reverse("api-track-events", args=[track.pk]), {"id": uuid4(), "slide": slide.pk, "visit": 1}
    client = as_user(cast.trainee)
    assert client.post(url, {**batch, "events": events}, "application/json").status_code == 400
    flood = [["x"] * 10_000] * 2 if len(events) == 1 else [["x"]] * 20_000
    assert len(client.post(url, {**batch, "events": flood}, "application/json").content) < 200


@pytest.mark.parametrize("name", ["a\0b", "two\nlines"])
def test_a_project_name_that_cannot_be_shown_is_refused(cast, as_user, name):
    response = as_user(cast.admin).post(reverse("projects"), {"name": name})
    assert (response.status_code, Project.objects.filter(name=name).exists()) == (400, False)
