import tracemalloc

import numpy as np
import pytest
import shapely
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from inference.masks import TILE, Grid, MaskFile, write_mask
from inference.painting import paint_slide
from inference.sweep import Painter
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


def test_memory_stays_flat_as_the_slide_grows(tmp_path):
    def peak(side):
        source = fake_source(speckle, side, side, tissue=shapely.box(0, 0, 300, 300))
        painter = Painter(certain(lambda image: image[::4, ::4, 0] % 2 + 1, 2), 1, 4, 64)
        tracemalloc.start()
        paint_slide(painter, source, 0, tmp_path, ignore)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    # The larger mask alone would take 56 MB.
    assert peak(60_000) < peak(4_000) + 2e6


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
