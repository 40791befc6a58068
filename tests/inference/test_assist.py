"""Outlining and accepting, without SAM itself, which the browser test runs."""

from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from annotations.exporting import export_slide
from annotations.geometry import read_geometry
from annotations.import_plan import Choices
from annotations.importing import import_annotations
from inference.assist import outlining, services, vectorising
from inference.assist.prompts import Click, Prompt, likeliest, meant_part
from inference.assist.vectorising import region_at, within_slide
from inference.assist.windows import SIDE, Window
from inference.masks import Grid
from tests.annotations.readers import Expert
from tests.inference.fakes import FakeReader
from tests.inference.stored_predictions import store_prediction
from workspace.errors import UserError
from workspace.models import Call, Resident

VIEW = {"x": 500, "y": 400, "side": 800, "rotation": 30}


def mask_of(values, scale_x=1, scale_y=1):
    def sample(x, y):
        return values[np.ix_((y // scale_y).astype(int), (x // scale_x).astype(int))]

    return SimpleNamespace(grid=Grid(*values.shape[::-1], scale_x, scale_y), sample=sample)


@given(arrays(np.uint8, (12, 14), elements=st.integers(1, 2), fill=st.nothing()), st.integers(1, 3))
def test_any_region_is_a_valid_area_within_a_pixel_of_the_mask(values, zoom):
    values = values.repeat(zoom, 0).repeat(zoom, 1)
    area = within_slide(region_at(mask_of(values, 3.7, 2.1), 20, 11).geometry, 1000, 1000)
    numbers = ndimage.label(values == values[5, 5], np.ones((3, 3)))[0]
    y, x = np.nonzero(numbers == numbers[5, 5])
    exact = shapely.union_all(shapely.box(x, y, x + 1, y + 1))
    in_mask = shapely.transform(area, lambda points: points / (3.7, 2.1))
    assert area.is_valid and area.geom_type.endswith("Polygon")
    assert exact.buffer(1.5).covers(in_mask) and in_mask.buffer(1.5).covers(exact)


@pytest.mark.parametrize("size", [1, 2, 20])
def test_lobes_that_touch_at_a_corner_both_survive(size):
    values = np.eye(2, dtype=np.uint8).repeat(size, 0).repeat(size, 1)
    area = region_at(mask_of(values), 0, 0).geometry
    assert area.is_valid and [part.area for part in area.geoms] == [size**2] * 2


def test_a_huge_region_is_cut_off_and_says_so(monkeypatch):
    monkeypatch.setattr(vectorising, "REACH", 50)
    values = np.ones((60, 400), np.uint8)
    region = region_at(mask_of(values), 200, 30)
    assert (region.cut, region.geometry.bounds) == (True, (150, 0, 250, 60))
    assert not region_at(mask_of(values[:, :60]), 30, 30).cut


def test_a_speckled_region_is_cut_to_what_can_be_edited(monkeypatch):
    monkeypatch.setattr(vectorising, "MAX_CORNERS", 500)
    values = np.ones((200, 200), np.uint8)
    values[::3, ::3] = 2
    region = region_at(mask_of(values), 100, 100)
    assert region.cut and 50 < shapely.get_num_coordinates(region.geometry) < 700


@pytest.mark.parametrize("rotation", [0, 30, 90, -135])
def test_a_turned_window_shows_each_place_where_its_prompts_put_it(rotation):
    def dot(x, y):
        return np.uint8(255) * (np.hypot(x - 5300, y - 3900) < 20)[..., None].repeat(3, 2)

    window = Window(5000, 4000, 2048, rotation)
    seen = np.argwhere(window.read(FakeReader(dot))[..., 0] > 127).mean(axis=0)[::-1] + 0.5
    assert seen == pytest.approx(window.from_slide([5300, 3900])[0], abs=0.5)
    assert window.on_slide(shapely.Point(seen)).distance(shapely.Point(5300, 3900)) < 1


def test_look_alikes_and_small_gaps_go_but_a_hole_that_was_clicked_stays():
    mask = np.zeros((100, 100), bool)
    mask[:40, :40] = mask[50:, 50:] = True
    mask[5:7, 5:7] = mask[20:22, 20:22] = False
    part = meant_part(mask, Prompt((Click(30, 30), Click(20, 20, inside=False))))
    assert (part.sum(), part[5, 5], part[20, 20]) == (40 * 40 - 4, True, False)
    assert meant_part(mask, Prompt(box=(0, 0, 55, 55))).sum() == 40 * 40


@pytest.mark.parametrize(
    ("cell", "ratings", "chosen"), [(400, [1, 1, 0.1], 2), (99, [1, 1, 0.1], 1), (99, [1, 1, 0.5], 2)]
)
def test_a_lone_click_means_more_than_a_cell_and_less_than_the_tissue(cell, ratings, chosen):
    tissue, nucleus, nest = (np.pad(np.ones((side, side), bool), (0, 256 - side)) for side in (200, 4, 30))
    assert likeliest([tissue, nucleus, nest], ratings, Prompt((Click(5, 5),), cell=cell)) == chosen


@pytest.fixture
def encodings(monkeypatch, inline_services):
    """In place of SAM, what fills any box. The list grows with each view that is encoded."""
    made = []

    def fill(encoding, prompt):
        mask = np.zeros((SIDE, SIDE), bool)
        left, top, right, bottom = map(round, prompt.box or (0, 0, 0, 0))
        mask[top:bottom, left:right] = True
        return mask

    monkeypatch.setattr(outlining, "_sam", lambda: SimpleNamespace(encode=made.append, mask=fill))
    outlining.encoded.cache_clear()
    yield made
    outlining.encoded.cache_clear()


def test_a_view_is_encoded_once_for_all_its_outlines_even_without_a_scale(slide, encodings):
    slide.project.slides.update(mpp_x=None, mpp_y=None)
    expert = Expert(slide, "expert")
    assert expert.call("post", "api-outline-view", slide, {"view": VIEW}) == {"ready": True}
    box = [{"x": 500, "y": 400}, {"x": 600, "y": 400}]
    area = read_geometry(expert.call("post", "api-outline", slide, {"view": VIEW, "box": box})["geometry"])
    assert area.area == pytest.approx(100 * np.cos(np.pi / 6) * 50, rel=0.03)
    assert expert.call("post", "api-outline", slide, {"view": VIEW, "clicks": box})["geometry"] is None
    assert len(encodings) == 1


@pytest.mark.parametrize(
    ("service", "params", "ready"),
    [("outline", {}, False), ("encode_view", {"user": 1}, False), ("encode_view", {"user": 2}, True)],
)
def test_encoding_ahead_gives_way_to_clicks_and_later_views(slide, encodings, service, params, ready):
    Call.objects.create(service=f"inference.{service}", queue=Resident.OUTLINE, params=params, awaited=True)
    assert services.encode_view.function(slide.pk, VIEW, user=1) == ready == bool(encodings)


def test_unusable_prompts_are_refused(slide, encodings):
    expert, click = Expert(slide, "expert"), {"x": 500, "y": 400}
    for clicks in (
        [],
        [click] * 41,
        [click | {"inside": False}],
        [click | {"x": "NaN"}],
        [click | {"x": 9e4}],
    ):
        expert.call("post", "api-outline", slide, {"view": VIEW, "clicks": clicks}, 400)
    for side in (0, "inf", 10**400):
        expert.call("post", "api-outline-view", slide, {"view": VIEW | {"side": side}}, 400)
    assert encodings == []


def test_sam_never_runs_without_its_weights(tmp_path, monkeypatch):
    import torch
    from safetensors.torch import save_file

    from inference.assist import sam

    def offline(*file):
        raise ConnectionError

    monkeypatch.setattr(sam, "hf_hub_download", offline)
    with pytest.raises(UserError, match=r"could not be downloaded.*SKINAPP_SAM"):
        sam.load_sam(None)
    (tmp_path / "config.json").write_text('{"model_type": "sam2"}')
    with pytest.raises(UserError, match="missing or damaged"):
        sam.load_sam(str(tmp_path))
    save_file({"other": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(UserError, match="missing or damaged"):
        sam.load_sam(str(tmp_path))


def accept(expert, layer, x, y, status=200):
    body = {"layer": layer, "at": {"x": x, "y": y}}
    return expert.call("post", "api-predicted-region", expert.slide, body, status)


@pytest.mark.parametrize("format", ["geojson", "asap"])
def test_an_accepted_region_keeps_its_hole_lobes_and_origin_through_a_file(slide, format, tmp_path):
    expert = Expert(slide, "expert")
    region = accept(expert, store_prediction(slide), 110, 110)
    area, origin = read_geometry(region["geometry"]), "Segmentation, version 1, trained on synthetic slides"
    assert (area.area, region["origin"], region["cut"]) == (200**2 - 40**2 + 100**2, origin, False)
    assert region["label"] == str(slide.project.labels.get(code="EP").pk)
    uid = expert.draw("EP", 0, 0, geometry=region["geometry"], details={"origin": origin})
    assert expert.call("get", "api-history", slide)[0]["summary"] == f"Added 1 Epidermis (from {origin})"
    export_slide(slide, None, format, file := tmp_path / f"shapes.{'xml' if format == 'asap' else format}")
    expert.change(uid, None)
    import_annotations(slide, file, None, Choices())
    back = slide.shapes.filter(latest=True, deleted=False)
    assert {(shape.outline.is_valid, shape.details["origin"]) for shape in back} == {(True, origin)}
    assert shapely.union_all([shape.outline for shape in back]).equals(area)


def test_only_a_coloured_region_of_a_standing_prediction_is_accepted(slide):
    expert, layer = Expert(slide, "expert"), store_prediction(slide)
    assert "Nothing is predicted" in accept(expert, layer, 20, 20, 400)["detail"]
    assert "outside the slide" in accept(expert, layer, -1, 110, 400)["detail"]
    assert "no longer there" in accept(expert, "prediction-x", 110, 110, 400)["detail"]
    slide.project.slides.update(mpp_x=0.7)
    assert "no longer there" in accept(expert, layer, 110, 110, 400)["detail"]


def test_a_blinded_expert_gets_no_region(slide):
    reader, colleague, layer = Expert(slide, "reader"), Expert(slide, "colleague"), store_prediction(slide)
    colleague.assign(reader, colleague)
    accept(reader, layer, 110, 110, 403)
    assert 'data-tool="accept"' not in reader.client.get(f"/slides/{slide.pk}/").text
    reader.submit()
    accept(reader, layer, 110, 110)
    assert 'data-tool="accept"' in reader.client.get(f"/slides/{slide.pk}/").text
