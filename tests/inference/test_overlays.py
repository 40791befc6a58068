import io
from uuid import uuid4

import numpy as np
import pytest
from django.http import Http404
from PIL import Image, ImageColor

from inference.heatmaps import Heatmap, heat_values, write_heatmap
from inference.masks import TILE, Grid, MaskFile, write_mask
from inference.overlays import MaskLayer, class_colours, open_layer, overlays_of, unfinished_overlays_of
from inference.painting import paint_slide
from inference.predicting import start_prediction
from inference.sweep import Painter
from slides.importing import add_slide
from slides.tiles.deepzoom import DeepZoom
from tests.inference.fakes import fake_source
from workspace import accounts
from workspace.jobs import wait

CLASSES = [
    {"name": "Background", "colour": "#8a949e", "background": True},
    {"name": "Epidermis", "colour": "#0072b2", "background": False},
]
BLUE = (0x00, 0x72, 0xB2, 255)


def layer_of(path, grid, value_at):
    write_mask(path, grid, (value_at(*grid.tile_centres(*place)).astype(np.uint8) for place in grid.tiles()))
    return MaskLayer(MaskFile(path), class_colours(CLASSES))


def stitched(layer, halvings=0):
    zoom = DeepZoom(layer.width, layer.height, layer.tile_size)
    level = zoom.max_level - halvings
    columns, rows = zoom.grid(level)
    tiles = [[Image.open(io.BytesIO(layer.tile(level, c, r))) for c in range(columns)] for r in range(rows)]
    assert tiles[0][0].mode == "P"
    picture = np.vstack([np.hstack([np.asarray(tile.convert("RGBA")) for tile in row]) for row in tiles])
    assert picture.shape[1::-1] == zoom.level_size(level)
    return picture


def test_a_uniform_mask_has_no_grid_lines_at_any_zoom(tmp_path):
    layer = layer_of(
        tmp_path / "mask.tif", Grid(2 * TILE + 1, TILE + 7, 8, 8), lambda x, y: np.full(x.shape, 2)
    )
    for halvings in range(11):
        assert (stitched(layer, halvings) == BLUE).all()


@pytest.mark.parametrize("scale_y", [8, 16, 4])
def test_a_checker_lines_up_at_the_far_corner_of_an_odd_slide_even_with_unequal_pixels(tmp_path, scale_y):
    def checker(x, y):
        return (x // 96 + y // 96) % 2 + 1

    layer = layer_of(tmp_path / "mask.tif", Grid(1001, 602, 8, scale_y), checker)
    assert (layer.width, layer.height) == (1001, 602 * scale_y // 8)
    for halvings in (0, 1):
        opaque = stitched(layer, halvings)[..., 3] == 255
        x, y = np.meshgrid(*((np.arange(size) + 0.5) * 8 * 2**halvings for size in opaque.shape[::-1]))
        assert np.array_equal(opaque, checker(x, y) == 2)


def test_background_and_unswept_areas_are_transparent(tmp_path):
    layer = layer_of(tmp_path / "mask.tif", Grid(3, 1, 8, 8), lambda x, y: np.minimum(x // 8, 2))
    assert stitched(layer)[0, :, 3].tolist() == [0, 0, 255]


def test_a_layer_opens_only_on_its_own_slide(slide, another_slide, mark, train):
    train(slide=mark(slide))
    key = str(slide.predictions.get().pk)
    assert open_layer(slide, key).width == -(-slide.width // 4)
    for other, other_key in [
        (another_slide("other"), key),
        (slide, str(uuid4())),
        (slide, "nonsense"),
        (slide, f"{key}-mask"),
        (slide, f"{key}-first-1"),
    ]:
        with pytest.raises(Http404):
            open_layer(other, other_key)


def test_another_projects_model_leaves_no_overlay(slide, synthetic, mark, train):
    mark(slide)
    theirs, _ = add_slide(accounts.create_project("Theirs"), synthetic.path)
    job = start_prediction(theirs, "segmentation", version=train())
    wait(job)
    assert theirs.predictions.count() == 1
    assert overlays_of(theirs) == []
    assert theirs.name not in job.title


def opened(slide, layer):
    return open_layer(slide, layer["dzi_url"].removesuffix(".dzi").partition("/prediction-")[2])


@pytest.fixture
def predict_with(toy, slide, mark, train, monkeypatch):
    """Runs a real prediction job, in which `write(folder)` stands for the model's work."""
    mark(slide)
    version = train()

    def run(write):
        monkeypatch.setattr(toy, "predict", lambda model, slide, out, progress: write(out))
        wait(start_prediction(slide, "segmentation", version=version))

    return run


def test_tiles_show_as_they_finish_and_end_as_classes_probabilities_and_uncertainty(slide, predict_with):
    source = fake_source(lambda x, y: np.zeros((*x.shape, 3), np.uint8), 3 * TILE, 64, mpp=(4, 4))
    odds = np.float32([0, 0.75, 0.25])[:, None, None]
    painter = Painter(lambda image: odds + image[::4, ::4, 0], 1, 4, 0)
    drafts = []

    def look(fraction):
        [overlay] = unfinished_overlays_of(slide)
        drafts.append(overlay["layers"][0])
        assert overlays_of(slide) == []
        # Earlier addresses keep what they first showed.
        for count, draft in enumerate(drafts[:3], 1):
            assert (stitched(opened(slide, draft), 1)[0, :, 3] > 0).sum() == count * TILE // 2

    predict_with(lambda folder: paint_slide(painter, source, 1, folder, look))
    assert len({draft["dzi_url"] for draft in drafts}) == 3
    assert unfinished_overlays_of(slide) == []
    [overlay] = overlays_of(slide)
    layers = {layer["title"]: layer for layer in overlay["layers"]}
    assert list(layers) == ["Classes", "Uncertainty", "Probability: Epidermis", "Probability: Dermis"]
    assert (stitched(opened(slide, layers["Classes"])) == BLUE).all()
    for title, quarters in [("Uncertainty", 2), ("Probability: Epidermis", 3), ("Probability: Dermis", 1)]:
        in_legend = ImageColor.getrgb(layers[title]["legend"][quarters]["colour"])
        assert (stitched(opened(slide, layers[title])) == in_legend).all()


def test_any_kind_of_model_can_show_a_heatmap_without_a_mask(slide, predict_with):
    known = np.indices((TILE, TILE))[1] > 0
    tile = heat_values(np.ones((TILE, TILE), np.float32), known)
    attention = Heatmap("attention", "Attention", "Ignored", "Decisive")
    predict_with(lambda folder: write_heatmap(folder, attention, Grid(2, 1, 512, 512), [tile]))
    [layer] = overlays_of(slide)[0]["layers"]
    assert (layer["title"], layer["width"], layer["legend"][-1]["name"]) == ("Attention", 1024, "Decisive")
    assert stitched(opened(slide, layer))[0, :, 3].tolist() == [0, 255]


def test_the_predict_button_uses_whichever_kind_of_model_is_waiting(toy, slide, cast, as_user, mark, train):
    mark(slide)
    version = train()
    slide.project.model_versions.update(kind="live")
    url, client = f"/api/slides/{slide.pk}/predictions/", as_user(cast.expert)
    job = client.post(url, {}, content_type="application/json").json()
    assert slide.project.jobs.get(pk=job["id"]).params["version"] == str(version.pk)
    slide.project.model_versions.update(current=False)
    assert "anything new" in client.post(url, {}, content_type="application/json").json()["detail"]
