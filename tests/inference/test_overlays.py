import io
from uuid import uuid4

import numpy as np
import pytest
from django.http import Http404
from PIL import Image

from inference.masks import TILE, Grid, MaskFile, write_mask
from inference.overlays import MaskLayer, open_layer, overlays_of
from inference.predicting import start_prediction
from slides.importing import add_slide
from slides.tiles.deepzoom import DeepZoom
from workspace import accounts
from workspace.jobs import wait

CLASSES = [
    {"name": "Background", "colour": "#8a949e", "background": True},
    {"name": "Epidermis", "colour": "#0072b2", "background": False},
]
BLUE = (0x00, 0x72, 0xB2, 255)


def layer_of(path, grid, value_at):
    write_mask(path, grid, (value_at(*grid.tile_centres(*place)).astype(np.uint8) for place in grid.tiles()))
    return MaskLayer(MaskFile(path), CLASSES)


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
    for other, other_key in [(another_slide("other"), key), (slide, str(uuid4())), (slide, "nonsense")]:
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
