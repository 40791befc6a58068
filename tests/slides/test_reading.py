import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openslide
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from slides.reading import SlideError, open_slide
from tests.slides.slide_files import (
    PINK,
    corrupt_tile,
    difference,
    flat,
    picture,
    shrunk,
    swapping_profile,
    write_mrxs,
    write_tiled,
)

PIXELS = picture(1203, 1002)


@pytest.fixture(scope="module", params=["aperio", "generic", "deflate"])
def path(request, tmp_path_factory):
    """The first two are decoded directly and the last by OpenSlide."""
    path = tmp_path_factory.mktemp("reading") / "slide.tif"
    if request.param != "deflate":
        return write_tiled(path, PIXELS, (1, 4), aperio=request.param == "aperio")
    with tifffile.TiffWriter(path) as writer:
        writer.write(PIXELS, tile=(240, 240), compression="zlib")
        writer.write(shrunk(PIXELS, 4)[:250, :300], tile=(240, 240), compression="zlib", subfiletype=1)
    return path


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    x=st.integers(-300, 1300),
    y=st.integers(-300, 1100),
    width=st.integers(1, 500),
    height=st.integers(1, 500),
)
def test_full_resolution_equals_openslide_with_white_outside(path, x, y, width, height):
    expected = np.array(openslide.OpenSlide(path).read_region((x, y), 0, (width, height)))
    expected[expected[..., 3] == 0] = 255
    with open_slide(path) as reader:
        assert np.array_equal(reader.read(x, y, width, height), expected[..., :3])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(x=st.floats(0, 300), y=st.floats(0, 300), across=st.floats(0.5, 6), down=st.floats(0.5, 6))
def test_any_scale_shows_the_right_place(path, x, y, across, down):
    rows, columns = (
        (y + (np.arange(90) + 0.5) * down).astype(int),
        (x + (np.arange(100) + 0.5) * across).astype(int),
    )
    with open_slide(path) as reader:
        # JPEG alone differs by up to 3.2 on the coarser level, and a shift of half its pixel by 4.
        assert difference(reader.read(x, y, 100, 90, (across, down)), PIXELS[np.ix_(rows, columns)]) < 3.5


def test_neighbouring_reads_join_without_a_seam(path):
    with open_slide(path) as reader:
        halves = np.hstack([reader.read(10 + 50 * 1.5 * n, 20, 50, 80, 1.5) for n in range(2)])
        assert np.array_equal(halves, reader.read(10, 20, 100, 80, 1.5))


@pytest.mark.parametrize("downsample", [3.999, 4, 4.0001])
def test_a_level_with_a_rounded_size_is_used_at_its_nominal_scale(path, tmp_path, downsample):
    broken = shutil.copy(path, tmp_path / "broken.tif")
    corrupt_tile(broken, 0)
    with open_slide(broken) as reader:
        assert difference(reader.read(0, 0, 200, 200, downsample), shrunk(PIXELS, 4)[:200, :200]) < 3


def test_a_corrupt_tile_fails_alone_even_between_threads(path, tmp_path):
    broken = shutil.copy(path, tmp_path / "broken.tif")
    corrupt_tile(broken, 0)

    def read(column):
        try:
            return (
                difference(reader.read(column * 240, 0, 240, 240), PIXELS[:240, column * 240 :][:, :240]) < 3
            )
        except SlideError as error:
            return "damaged" in str(error) and "refused"

    with open_slide(broken) as reader, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, [0, 1, 2] * 20)) == ["refused", True, True] * 20


def test_a_thumbnail_leaves_a_corrupt_tile_blank(tmp_path):
    path = write_tiled(tmp_path / "slide.svs", flat(960, 960), aperio=True)
    corrupt_tile(path, 0)
    with open_slide(path) as reader:
        thumbnail = reader.thumbnail(96)
    assert (thumbnail[:24, :24] == 255).all()
    assert difference(thumbnail[36:], flat(96, 60)) < 2


def test_an_enormous_downsample_takes_little_memory(path):
    with open_slide(path) as reader:
        tracemalloc.start()
        pixels = reader.read(-1e6, -1e6, 64, 64, 1e6)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 20e6
    assert (pixels != 255).any(2).sum() == 1
    assert difference(pixels[1, 1], PIXELS.mean((0, 1))) < 5


def test_a_read_wider_than_one_block_is_seamless(tmp_path):
    wide = picture(4500, 100)
    with open_slide(write_tiled(tmp_path / "wide.tif", wide)) as reader:
        assert (
            difference(
                reader.read(0, 0, 3000, 60, 1.5)[:, 1::2], wide[:90, 2::3][(np.arange(60) * 3 + 1) // 2]
            )
            < 3
        )


def test_unscanned_tiles_are_white_at_every_scale(tmp_path):
    with open_slide(write_tiled(tmp_path / "sparse.tif", flat(720, 480), missing=[(0, 0)])) as reader:
        for downsample in (1, 2, 8):
            assert (reader.read(0, 0, 200 // downsample, 200 // downsample, downsample) == 255).all()
        thumbnail = reader.thumbnail(72)
    assert thumbnail.shape == (48, 72, 3)
    assert (thumbnail[:20, :20] == 255).all()
    assert difference(thumbnail[30:], flat(72, 18)) < 2


def test_an_mrxs_keeps_the_whole_plane_and_its_thumbnail_shows_the_bounds(tmp_path):
    with open_slide(write_mrxs(tmp_path / "slide.mrxs", [(2, 1), (3, 1)])) as reader:
        assert (reader.info.width, reader.info.bounds, reader.info.mpp) == (
            1024,
            (512, 256, 512, 256),
            (0.25, 0.26),
        )
        assert (reader.read(0, 0, 512, 512) == 255).all()
        assert difference(reader.thumbnail(64)[1:-1, 1:], flat(63, 30)) < 2


@pytest.mark.parametrize("compression", ["jpeg", "zlib"])
def test_the_colour_profile_is_applied_once(tmp_path, compression):
    path = tmp_path / "profiled.tif"
    tifffile.imwrite(
        path, flat(512, 512), tile=(256, 256), compression=compression, iccprofile=swapping_profile()
    )
    with open_slide(path) as reader:
        for pixels in (reader.read(0, 0, 32, 32), reader.read(0, 0, 32, 32, 3), reader.thumbnail(32)):
            assert difference(pixels, flat(32, 32, PINK[::-1])) < 2


def test_real_label_images_are_read_by_name(shared):
    with open_slide(shared / "data/slides/aperio-jpeg-cmu1-skin/CMU-1-Small-Region.svs") as reader:
        assert reader.associated_image("label").shape == (463, 387, 3)
        with pytest.raises(SlideError, match="no such image"):
            reader.associated_image("other")
