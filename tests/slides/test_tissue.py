import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from slides.reading import open_slide
from slides.tissue import find_slices
from tests.slides.slide_files import PINK, flat, picture, write_mrxs, write_tiled

GLASS = (241, 240, 243)


def painted(*boxes, ground=GLASS):
    pixels = flat(1200, 960, ground)
    for (left, top, right, bottom), colour in boxes:
        pixels[top:bottom, left:right] = colour
    return pixels


def slices_of(folder, pixels, **options):
    """At 8 microns per pixel, so the slide is 9.6 mm wide."""
    with open_slide(write_tiled(folder / "slide.tif", pixels, **options)) as reader:
        return find_slices(reader, (8, 8))


def assert_bounds(slices, *boxes):
    """JPEG spreads colour across a block, here up to 12 px."""
    np.testing.assert_allclose([piece.bounds for piece in slices], boxes, atol=12)


def test_slices_come_in_reading_order(tmp_path):
    boxes = [(100, 130, 350, 400), (600, 80, 900, 380), (150, 600, 400, 850), (700, 560, 1000, 800)]
    assert_bounds(slices_of(tmp_path, painted(*((box, PINK) for box in boxes))), *boxes)


def test_a_fragment_joins_its_slice_and_dust_is_dropped(tmp_path):
    boxes = [(100, 100, 500, 500), (540, 200, 600, 260), (520, 400, 526, 406), (1000, 800, 1030, 830)]
    slices = slices_of(tmp_path, painted(*((box, PINK) for box in boxes)))
    assert_bounds(slices, (100, 100, 600, 500))
    assert len(slices[0].geoms) == 2


def test_pale_corneum_and_the_holes_of_fat_are_tissue(tmp_path):
    pixels = painted(((100, 100, 600, 140), (238, 224, 236)), ((100, 140, 600, 600), PINK))
    for row, column in np.ndindex(10, 25):
        pixels[400 + row * 20 :, 100 + column * 20 :][1:19, 1:19] = GLASS
    (piece,) = slices_of(tmp_path, pixels)
    assert piece.contains(shapely.box(110, 105, 590, 590))


@pytest.mark.parametrize("border", [(0, 0, 0), (25, 22, 30), (128, 128, 128)])
@pytest.mark.parametrize("glass", [GLASS, (255, 255, 255), (226, 222, 208)])
def test_borders_glass_and_unscanned_tiles_are_not_tissue(tmp_path, border, glass):
    pixels = painted(((300, 100, 1100, 860), glass), ((500, 300, 800, 600), PINK), ground=border)
    assert_bounds(slices_of(tmp_path, pixels, missing=[(0, 0), (1, 0), (4, 3)]), (500, 300, 800, 600))


def test_bare_glass_has_no_slices(tmp_path):
    assert slices_of(tmp_path, painted()) == []


def test_an_image_that_is_all_tissue_is_one_slice(tmp_path):
    (piece,) = slices_of(tmp_path, picture(1200, 960))
    assert piece.area > 0.99 * 1200 * 960


def test_fluorescence_is_found_on_black(tmp_path):
    pixels = painted(((300, 300, 700, 600), (35, 0, 0)), ground=(3, 3, 3))
    assert_bounds(slices_of(tmp_path, pixels, missing=[(4, 0)], aperio=True), (300, 300, 700, 600))


def test_slices_are_placed_on_the_whole_plane_not_within_the_bounds(tmp_path):
    with open_slide(write_mrxs(tmp_path / "slide.mrxs", [(2, 1), (3, 1)])) as reader:
        assert_bounds(find_slices(reader, reader.info.mpp), (512, 256, 1024, 512))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), level=st.integers(120, 190))
def test_ragged_tissue_gives_valid_slices_inside_the_slide(tmp_path_factory, seed, level):
    pixels = np.where(picture(600, 480, seed)[..., :1] > level, np.uint8(PINK), np.uint8(GLASS))
    slices = slices_of(tmp_path_factory.mktemp("ragged"), pixels)
    assert slices
    assert all(piece.is_valid and shapely.box(0, 0, 600, 480).covers(piece) for piece in slices)


@pytest.mark.parametrize("case", ["caseA_s1", "caseB_s1"])
def test_real_skin_layers_lie_inside_the_slices(shared, case):
    with open_slide(shared / f"data/skin-layers/{case}.tif") as reader:
        tissue = shapely.union_all(find_slices(reader, reader.info.mpp))
    truth = np.asarray(Image.open(shared / f"data/skin-layers/{case}.truth.png"))[8::16, 8::16]
    for layer in (1, 2, 3):
        rows, columns = np.nonzero(truth == layer)
        assert shapely.contains_xy(tissue, columns * 16 + 8, rows * 16 + 8).mean() > 0.95
    assert tissue.area < 1.3 * np.isin(truth, (1, 2, 3)).sum() * 16**2
