import os
import sys
from itertools import product

import numpy as np
import openslide
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openslide.deepzoom import DeepZoomGenerator
from PIL import Image, ImageCms

from slides.reading import SlideError
from slides.tiles.deepzoom import DeepZoom
from slides.tiles.image import CompactLayer, ImageLayer
from slides.tiles.thumbnails import thumbnail_jpeg
from tests.slides.slide_files import (
    PINK,
    corrupt_tile,
    decode,
    difference,
    flat,
    picture,
    shrunk,
    swapping_profile,
    write_tiled,
)

PIXELS = picture(1203, 1002)
TOP = 11


@pytest.fixture(scope="module", params=["aperio", "generic"])
def path(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiles")
    return write_tiled(folder / "slide.tif", PIXELS, (1, 4), aperio=request.param == "aperio")


def stitched(layer, level):
    columns, rows = DeepZoom(layer.width, layer.height, layer.tile_size).grid(level)
    return np.vstack(
        [np.hstack([decode(layer.tile(level, x, y)) for x in range(columns)]) for y in range(rows)]
    )


@settings(max_examples=50, derandomize=True, deadline=None)
@given(width=st.integers(1, 3000), height=st.integers(1, 3000), size=st.sampled_from([240, 256, 512]))
def test_the_arithmetic_agrees_with_openslide(width, height, size):
    reference = DeepZoomGenerator(openslide.ImageSlide(Image.new("1", (width, height))), size, overlap=0)
    zoom = DeepZoom(width, height, size)
    assert tuple(map(zoom.level_size, range(zoom.max_level + 1))) == reference.level_dimensions
    for level, (columns, rows) in enumerate(reference.level_tiles):
        corner = (columns - 1, rows - 1)
        assert zoom.tile_box(level, *corner)[2:] == reference.get_tile_dimensions(level, corner)
        assert zoom.has_tile(level, *corner) and not zoom.has_tile(level, columns, 0)


def test_stored_levels_equal_openslide_up_to_their_edges(path):
    layer, slide = ImageLayer(path), openslide.OpenSlide(path)
    for level, (width, height) in zip((TOP, TOP - 2), slide.level_dimensions, strict=True):
        expected = np.asarray(slide.read_region((0, 0), (TOP - level) // 2, (width, height)))
        assert np.array_equal(stitched(layer, level)[:height, :width], expected[..., :3])


def test_whole_tiles_are_the_files_own_bytes(path):
    layer = ImageLayer(path)
    assert layer.tile(TOP, 1, 1)[-1000:] in path.read_bytes()
    assert layer.tile_at_hand(TOP, 1, 1) in (layer.tile(TOP, 1, 1), None)
    assert layer.tile_at_hand(TOP, 5, 0) is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can read without waiting")
def test_a_tile_built_without_a_thread_is_the_same_tile(path):
    layer = ImageLayer(path)
    places = list(product(range(TOP + 1), range(3), range(3)))
    quick = {place: tile for place in places if (tile := layer.quick_tile(*place))}
    if layer.tile_at_hand(TOP, 0, 0) is None:
        pytest.skip("this file system cannot read without waiting")
    assert quick == {place: layer.tile(*place) for place in product([TOP - 1], range(2), range(2))}


def test_a_stored_level_with_a_profile_equals_openslide_once_that_is_applied(tmp_path):
    path = write_tiled(tmp_path / "slide.tif", PIXELS, iccprofile=swapping_profile())
    layer, slide = ImageLayer(path), openslide.OpenSlide(path)
    whole = slide.read_region((0, 0), 0, slide.dimensions).convert("RGB")
    expected = ImageCms.profileToProfile(whole, slide.color_profile, ImageCms.createProfile("sRGB"))
    assert np.array_equal(stitched(layer, TOP), np.asarray(expected))
    assert layer.quick_tile(TOP - 1, 0, 0) is None


@pytest.mark.parametrize("kind", [lambda layer: layer, CompactLayer], ids=["image", "compact"])
def test_every_level_shows_the_picture_and_no_padding(path, kind):
    layer = kind(ImageLayer(path))
    for above in range(4):
        level, expected = stitched(layer, TOP - above), shrunk(PIXELS, 2**above)
        assert difference(level, expected) < 4 + 2 * above
        assert max(difference(level[-1], expected[-1]), difference(level[:, -1], expected[:, -1])) < 15
    assert stitched(layer, 0).shape == (1, 1, 3)


def test_colours_agree_between_stored_tiles_built_tiles_and_the_thumbnail(tmp_path):
    path = write_tiled(tmp_path / "slide.tif", flat(960, 960), iccprofile=swapping_profile())
    layer = ImageLayer(path)
    images = [layer.tile(10, 0, 0), layer.tile(9, 0, 0), layer.compact_tile(10, 0, 0)]
    for image in (*images, thumbnail_jpeg(path, tmp_path / "thumbnail.jpeg")):
        assert difference(decode(image)[:9, :9], flat(9, 9, PINK[::-1])) < 3
        assert b"ICC_PROFILE" not in image
    assert layer.tile_at_hand(10, 0, 0) is None


def test_a_missing_tile_is_white_and_a_corrupt_one_fails_alone(tmp_path):
    path = write_tiled(tmp_path / "slide.tif", PIXELS, missing=[(2, 0)])
    corrupt_tile(path, 0)
    layer = ImageLayer(path)
    with pytest.raises(SlideError, match="damaged"):
        layer.tile(TOP, 0, 0)
    assert difference(decode(layer.tile(TOP, 1, 0)), PIXELS[:240, 240:480]) < 3
    assert (decode(layer.tile(TOP, 2, 0)) == 255).all()
    assert layer.quick_tile(TOP - 1, 0, 0) is layer.quick_tile(TOP - 1, 1, 0) is None


def test_a_dropped_layer_closes_its_files_at_once(path):
    before = psutil.Process().num_fds()
    for _ in range(20):
        ImageLayer(path).tile(TOP - 1, 0, 0)
    assert psutil.Process().num_fds() <= before


def test_a_thumbnail_is_kept_until_its_slide_changes(tmp_path):
    path, cached = write_tiled(tmp_path / "slide.tif", flat(640, 480)), tmp_path / "cache/thumbnail.jpeg"
    first, modified = thumbnail_jpeg(path, cached), path.stat().st_mtime_ns
    assert decode(first).shape == (240, 320, 3)
    write_tiled(path, flat(640, 640))
    os.utime(path, ns=(modified, modified))
    assert thumbnail_jpeg(path, cached) == first
    os.utime(path, (0, 0))
    assert decode(thumbnail_jpeg(path, cached)).shape == (320, 320, 3)


def test_a_thumbnail_that_cannot_be_kept_is_still_served(path):
    assert decode(thumbnail_jpeg(path, path / "thumbnail.jpeg")).shape[1] == 320


def test_a_real_svs_equals_openslide_and_shrinks_in_the_compact_layer(shared):
    path = shared / "data/slides/aperio-jpeg-cmu1-skin/CMU-1-Small-Region.svs"
    layer, slide = ImageLayer(path), openslide.OpenSlide(path)
    assert np.array_equal(
        stitched(layer, 12), np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., :3]
    )
    tiles = list(product([12], range(3, 7), range(4, 8)))
    assert sum(len(layer.compact_tile(*tile)) for tile in tiles) < sum(
        len(layer.tile(*tile)) for tile in tiles
    )


@pytest.mark.parametrize("pattern", ["tcga*.svs", "*.ndpi", "boxes.tiff", "sm_image.dcm"])
def test_every_stored_level_of_other_real_formats_equals_openslide(shared, pattern):
    (path,) = (shared / "data/slides").rglob(pattern)
    layer, slide = ImageLayer(path), openslide.OpenSlide(path)
    top = DeepZoom(layer.width, layer.height, 256).max_level
    for level, (width, height) in enumerate(slide.level_dimensions):
        column, row = width // 512, height // 512
        corner = [round(256 * place * slide.level_downsamples[level]) for place in (column, row)]
        expected = np.asarray(slide.read_region(corner, level, (min(width, 256), min(height, 256))))
        assert np.array_equal(
            decode(layer.tile(top - level, column, row))[:height, :width], expected[..., :3]
        )
