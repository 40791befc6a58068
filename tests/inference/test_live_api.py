"""Live learning as the viewer uses it, with a tiny encoder and the worker's calls answered here."""

import base64
import zlib

import numpy as np
import pytest
import shapely

from annotations.reviewing import assign
from inference.live import services
from inference.live.storing import feature_store
from inference.predicting import start_prediction
from inference.training import start_training
from slides.removing import remove_slide
from tests.inference.fakes import read_mask
from workspace.jobs import wait

ONE_TILE = [520, 520, 530, 530]


@pytest.fixture
def post(cast, as_user, slide, mark, inline_services, monkeypatch):
    monkeypatch.setattr(services, "SHARE_OF_STORE", 0)
    client = as_user(cast.expert)
    return lambda route, on=slide, **body: client.post(
        f"/api/slides/{on.pk}/{route}/", body, content_type="application/json"
    )


def watch(post, box=ONE_TILE, **options):
    """Ask as the browser does, until nothing is to come. Returns the last reply, and the tiles."""
    tiles, version = {}, ""
    while True:
        reply = post("live", box=box, version=version, have=list(tiles), **options).json()
        tiles, version = tiles if reply["version"] == version else {}, reply["version"]
        for tile in reply["tiles"]:
            values = np.frombuffer(zlib.decompress(base64.b64decode(tile["values"])), np.uint8)
            tiles[tile["column"], tile["row"]] = values.reshape(128, 128)
        if not (reply["tiles_to_come"] or reply["learning"]):
            return reply, tiles


def test_it_says_what_is_missing_then_follows_the_marks_and_forgets_removed_ones(post, mark, slide):
    assert watch(post)[0]["status"] == "Paint a stroke with each of two labels to start."
    mark(slide, "EP")
    assert watch(post)[0]["status"] == "Only Epidermis is marked. Mark one more label."
    assert post("where-next", visited=[]).json()["detail"].endswith("Mark one more label.")
    mark(slide, "DE")
    reply, before = watch(post)
    assert reply["status"].startswith("Learned from 4 marks. Mark some Background too")
    assert post("live", box=ONE_TILE, version=reply["version"], have=list(before)).json()["tiles"] == []

    mark(slide, "BG")
    assert [each["name"] for each in watch(post)[0]["classes"]] == ["Background", "Epidermis", "Dermis"]
    slide.shapes.filter(label__code="BG").update(deleted=True)
    assert np.array_equal(watch(post)[1][1, 1], before[1, 1])


def test_a_trained_version_predicts_what_the_viewer_showed_and_a_region_can_be_accepted(post, mark, slide):
    reply, tiles = watch(post, on=mark(slide))
    wait(start_training(slide.project, "live"))
    wait(start_prediction(slide, "live"))
    predicted = read_mask(slide.predictions.get().mask_path)[128:256, 128:256]
    shown = tiles[1, 1][: len(predicted)]
    assert np.mean((predicted == shown)[shown > 0]) > 0.99

    row, column = np.argwhere(shown == 3)[0].tolist()
    x, y = 512 + 4 * column + 2, 512 + 4 * row + 2
    region = post("predicted-region", layer="live-now", at={"x": x, "y": y}).json()
    assert region["label"] == reply["classes"][2]["id"]
    assert region["origin"].startswith("Live learning")
    assert shapely.geometry.shape(region["geometry"]).distance(shapely.Point(x, y)) < 8


def test_the_rest_of_the_tissue_is_prepared_as_far_as_the_store_allows_and_goes_with_its_slide(
    post, another_slide, monkeypatch, django_capture_on_commit_callbacks
):
    copy, store = another_slide("copy"), feature_store()
    monkeypatch.setattr(
        services, "SHARE_OF_STORE", 2.5 * services.extractor().window_bytes / store.limit_bytes
    )
    watch(post, on=copy)
    assert len(list((store.folder / str(copy.pk)).iterdir())) == 2
    monkeypatch.setattr("slides.removing._erase", list)
    with django_capture_on_commit_callbacks(execute=True):
        folder = store.folder / str(copy.pk)
        remove_slide(copy)
    assert not folder.exists()


def test_where_next_moves_on_and_avoids_held_out_blinded_and_other_stains(
    post, mark, slide, another_slide, cast, monkeypatch
):
    mark(slide, "EP", "DE")
    watch(post)
    useful, blinded = another_slide("useful"), another_slide("blinded")
    assign(slide.project, [blinded.case], [cast.expert, cast.admin], independent=True)
    another_slide("held out", split="test")
    another_slide("other stain", stain="SOX10")
    another_slide("no scale", mpp_x=None, mpp_y=None)
    for name in ("TILES_SEARCHED_HERE", "TILES_SEARCHED_ELSEWHERE"):
        monkeypatch.setattr(services, name, 2)
    first = post("where-next", visited=[]).json()
    second = post("where-next", visited=[first]).json()
    assert "Epidermis" in first["reason"]
    assert (
        first["slide"] != second["slide"]
        or np.hypot(first["x"] - second["x"], first["y"] - second["y"]) > 150
    )

    asked, search = [], services.where_next.function
    monkeypatch.setattr(services, "COST_OF_LEAVING", -2)
    monkeypatch.setitem(
        vars(services.where_next), "function", lambda **call: asked.append(call) or search(**call)
    )
    assert post("where-next", visited=[]).json()["name"] == "useful"
    assert asked[0]["others"] == [str(useful.pk)]


def test_a_blinded_expert_gets_nothing_and_their_case_teaches_nothing(post, mark, slide, another_slide, cast):
    other = another_slide("other")
    mark(slide, "EP", "DE")
    assert watch(post, on=other)[0]["classes"]
    assign(slide.project, [slide.case], [cast.expert, cast.admin], independent=True)
    assert post("live", box=ONE_TILE).status_code == 403
    assert post("where-next", visited=[]).status_code == 403
    assert watch(post, on=other)[0]["classes"] == []


def test_other_stains_are_kept_apart_and_bad_requests_are_refused(post, mark, slide, another_slide):
    mark(slide, "EP", "DE")
    assert watch(post, on=another_slide("stained", stain="SOX10"))[0]["classes"] == []
    unscaled = post("live", on=another_slide("unscaled", mpp_x=None, mpp_y=None), box=ONE_TILE)
    assert "has no scale" in unscaled.json()["detail"]
    for box in ([1, 2, 3], [0, 0, 1e30, 1], ["nan", 0, 1, 1]):
        assert post("live", box=box).status_code == 400


def test_marks_that_await_approval_teach_nothing_and_the_status_says_so(post, mark, slide, cast):
    assign(slide.project, [slide.case], [cast.expert], independent=False)
    mark(slide, "EP", "DE").operations.update(author=cast.expert)
    reply, _ = watch(post)
    assert reply["classes"] == []
    assert reply["status"].endswith("Some marks on this slide count only once they have been reviewed.")
