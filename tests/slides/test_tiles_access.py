"""The tile app in this process, where access and the clock can be changed under it."""

import asyncio
import time
import uuid
from types import SimpleNamespace

import httpx
import pytest
from django.http import Http404

from slides.tiles import app, layers, lookup
from tests.slides.slide_files import decode
from workspace.access import Action
from workspace.models import Membership

pytestmark = pytest.mark.django_db(transaction=True)

PATHS = ["image.dzi", "image_files/8/0_0.jpeg", "compact_files/8/0_0.jpeg", "thumbnail.jpeg"]


@pytest.fixture
def get(slide, as_user):
    """`get(user, *paths)` asks for all the paths at once, with one session for each user."""
    transport, sessions = httpx.ASGITransport(app.TileApp(None)), {None: {}}

    async def ask(cookies, paths, slide_id):
        async with httpx.AsyncClient(transport=transport, base_url="http://test", cookies=cookies) as client:
            return await asyncio.gather(*(client.get(f"/tiles/{slide_id}/{path}") for path in paths))

    def get(user, *paths, slide_id=slide.pk):
        if user not in sessions:
            sessions[user] = {name: cookie.value for name, cookie in as_user(user).cookies.items()}
        return asyncio.run(ask(sessions[user], paths, slide_id))

    return get


def statuses(responses):
    return {response.status_code for response in responses}


def test_cached_tiles_reach_only_those_who_may_see_the_slide(get, cast):
    served = get(cast.expert, *PATHS)
    assert statuses(served) == {200}
    assert all(response.headers["cache-control"].startswith("private") for response in served)
    assert decode(served[1].content).size > 0
    for user, status in ((None, 401), (cast.outsider, 404), (cast.trainee, 403)):
        assert statuses(get(user, *PATHS)) == {status}
    unknown, foreign = get(cast.outsider, PATHS[0], slide_id=uuid.uuid4()), get(cast.outsider, PATHS[0])
    assert unknown[0].content == foreign[0].content


def test_a_removed_member_loses_tiles_within_five_seconds(get, cast, monkeypatch):
    assert statuses(get(cast.expert, *PATHS)) == {200}
    Membership.objects.filter(user=cast.expert).delete()
    monkeypatch.setattr(app, "monotonic", lambda: time.monotonic() + 5)
    assert statuses(get(cast.expert, *PATHS)) == {404}


def test_a_burst_of_tiles_shares_one_access_check(get, cast, monkeypatch):
    checks, require = [], lookup.require
    monkeypatch.setattr(lookup, "require", lambda *arguments: checks.append(require(*arguments)))
    monkeypatch.setattr(app, "monotonic", lambda: 0)
    for _ in range(2):
        assert statuses(get(cast.expert, *(f"image_files/{level}/0_0.jpeg" for level in range(9)))) == {200}
    assert len(checks) == 1


def test_what_does_not_exist_is_not_found(get, cast):
    tiles = ["99/0_0.jpeg", "8/999_0.jpeg", "8/0_-1.jpeg", "8/0_0.png", f"8/0_{'9' * 5000}.jpeg"]
    paths = ["other.dzi", "image-1.dzi", "label.jpeg", *(f"image_files/{tile}" for tile in tiles)]
    assert statuses(get(cast.expert, *paths)) == {404}


def test_a_slide_that_is_being_prepared_says_so(get, cast, slide):
    slide.ready = False
    slide.save()
    assert {(reply.status_code, "being prepared" in reply.text) for reply in get(cast.expert, *PATHS)} == {
        (409, True)
    }


def test_a_registered_layer_opens_only_after_its_own_action_is_allowed(get, cast, monkeypatch):
    opened, built = [], []

    def tile(*place):
        built.append(place)
        return b"\x89PNG mask"

    def opener(slide, key):
        opened.append(key)
        if key != "a-1":
            raise Http404
        return SimpleNamespace(width=300, height=200, tile_size=128, format="png", tile=tile)

    monkeypatch.setitem(layers.LAYER_KINDS, "heat", None)
    layers.register_layer("heat", Action.TRAIN, opener)
    path = "heat-a-1_files/9/2_1.png"
    assert (statuses(get(cast.expert, path)), opened) == ({403}, [])
    for _ in range(2):
        descriptor, first, second = get(cast.admin, "heat-a-1.dzi", path, path)
        assert 'Format="png" Overlap="0" TileSize="128"' in descriptor.text
        assert (first.headers["content-type"], second.content) == ("image/png", b"\x89PNG mask")
    assert statuses(get(cast.admin, "heat-b.dzi", "heat-a-1_files/9/3_0.png")) == {404}
    assert built == [(9, 2, 1)]
    assert statuses(get(cast.expert, path)) == {403}
