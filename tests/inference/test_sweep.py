import tracemalloc

import numpy as np
import pytest
import shapely
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from inference.masks import TILE, Grid, MaskFile, write_mask
from inference.painting import PATCHES, calibration_images, paint_slide
from inference.sweep import Painter, sweep
from tests.inference.fakes import certain, fake_source, ignore, read_mask


def speckle(x, y):
    grey = (np.floor(x / 14) * 7919 + np.floor(y / 10) * 104729) % 251
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)


def wide_mean(image):
    """Depends on 60 pixels to each side, so a window without its context gives other values."""
    return ndimage.correlate(image[2::4, 2::4, 0].astype(int), np.ones((31, 31), int)) % 5 + 1


def swept(path, source, painter, fill=0):
    paint_slide(painter, source, fill, path.parent, ignore)
    return read_mask(path)


@pytest.mark.parametrize("fixed_core", [None, 128])
def test_a_tiled_sweep_equals_one_pass_over_the_whole_slide(tmp_path, fixed_core):
    source = fake_source(speckle, 2408, 4400, mpp=(0.5, 0.25))
    mask = swept(tmp_path / "mask.tif", source, Painter(certain(wide_mean, 5), 1, 4, 64, fixed_core))
    with source.open() as reader:
        whole = wide_mean(reader.read(-128, -256, 1204 + 128, 1100 + 128, (2, 4)))[16:-16, 16:-16]
    assert np.array_equal(mask, whole)


def test_glass_is_filled_in_and_never_read(tmp_path):
    source = fake_source(speckle, 20_000, 20_000, tissue=shapely.box(8000, 4000, 8400, 4800))
    painter = Painter(certain(lambda image: np.full_like(image[::4, ::4, 0], 2), 2), 1, 4, 64)
    mask = swept(tmp_path / "mask.tif", source, painter)
    expected = np.zeros_like(mask)
    expected[500:600, 1000:1050] = 2
    assert np.array_equal(mask, expected)
    with source.open() as reader:
        assert reader.pixels_read < 0.01 * 10_000**2


@settings(max_examples=8, deadline=None, derandomize=True)
@given(path=st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 3000)), min_size=2, max_size=4))
def test_the_windows_cover_a_strip_of_any_shape(path):
    strip = shapely.LineString(path).buffer(50)
    painter = Painter(lambda image: np.ones((1, *image[::4, ::4].shape[:2]), np.float32), 1, 4, 32)
    source = fake_source(lambda x, y: np.zeros((*x.shape, 1), np.uint8), 3000, 3000)
    grid = painter.grid(source)
    tiles = list(sweep(source, strip, painter, ignore))
    assert tiles
    for tile in tiles:
        assert np.array_equal(
            tile.probabilities[0], shapely.intersects_xy(strip, *grid.tile_centres(*tile.place))
        )


def test_a_slanting_strip_costs_far_less_than_its_box():
    source = fake_source(speckle, 2048, 2048, tissue=shapely.LineString([(0, 0), (2048, 2048)]).buffer(60))
    list(sweep(source, source.tissue, Painter(certain(wide_mean, 5), 1, 4, 32), ignore))
    with source.open() as reader:
        assert reader.pixels_read < 0.6 * 1024**2


def test_calibration_images_show_tissue_and_are_not_taken_from_a_small_slide():
    ring = shapely.Point(20_000, 20_000).buffer(15_000).boundary.buffer(1000)
    source = fake_source(lambda x, y: np.hypot(x - 20_000, y - 20_000), 40_000, 40_000, tissue=ring)
    radii = [image[128, 128] for image in calibration_images([source], 1)]
    assert radii == pytest.approx([15_000] * PATCHES, abs=1010)
    assert calibration_images([fake_source(speckle, 4000, 4000)], 1) == []


def test_a_png_holds_the_whole_mask_and_is_written_in_strips(tmp_path):
    grid = Grid(3000, 4000, 8, 8)
    write_mask(tmp_path / "mask.tif", grid, (np.full((TILE, TILE), sum(at), np.uint8) for at in grid.tiles()))
    tracemalloc.start()
    MaskFile(tmp_path / "mask.tif").write_png(tmp_path / "mask.png", 23_999, 31_999)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most < grid.width * grid.height / 4
    assert np.array_equal(Image.open(tmp_path / "mask.png"), read_mask(tmp_path / "mask.tif"))


def test_memory_stays_flat_as_the_slide_grows(tmp_path):
    def peak(side):
        source = fake_source(speckle, side, side, tissue=shapely.box(0, 0, 300, 300))
        painter = Painter(certain(lambda image: image[::4, ::4, 0] % 2 + 1, 2), 1, 4, 64)
        tracemalloc.start()
        paint_slide(painter, source, 0, tmp_path, ignore)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    # The larger mask alone would take 25 MB.
    assert peak(40_000) < peak(4_000) + 10e6


@settings(max_examples=15, deadline=None, derandomize=True)
@given(width=st.integers(1, 1100), height=st.integers(1, 600))
def test_every_level_of_a_mask_reads_back_and_opens_as_a_plain_tiff(tmp_path_factory, width, height):
    path = tmp_path_factory.mktemp("masks") / "mask.tif"
    grid = Grid(width, height, 8.0, 4.0)
    padded = np.random.default_rng(0).integers(0, 9, (grid.rows * TILE, grid.columns * TILE), np.uint8)
    write_mask(path, grid, (padded[r * TILE :, c * TILE :][:TILE, :TILE] for c, r in grid.tiles()))
    with tifffile.TiffFile(path) as tiff:
        assert max(tiff.pages[-1].shape) <= TILE
        for level, page in enumerate(tiff.pages):
            step = 2**level
            expected = padded[:height:step, :width:step]
            x, y = np.arange(0, width, step) * 8.0, np.arange(0, height, step) * 4.0
            assert np.array_equal(MaskFile(path).sample(x, y, level), expected)
            assert np.array_equal(page.asarray(), expected)
