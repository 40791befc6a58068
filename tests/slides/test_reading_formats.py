import contextlib
import resource
import struct
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from slides.reading import SlideError, inspect_slide, open_slide, plain, write_pyramid
from tests.slides.slide_files import (
    difference,
    flat,
    picture,
    shrunk,
    swapping_profile,
    write_mrxs,
    write_tiled,
)

PIXELS = picture(601, 530)
GREY = PIXELS[..., :1].repeat(3, 2)
PLANAR = np.moveaxis(PIXELS, 2, 0)


def save(pixels, **options):
    return lambda path: Image.fromarray(pixels).save(path, **options)


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def turned_by_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(path, exif=exif, quality=95)


def converted(path):
    write_pyramid(path, path.with_name("pyramid.tif"), lambda _: None)
    return open_slide(path.with_name("pyramid.tif"))


IMAGES = {
    "rgb.png": (save(PIXELS), PIXELS),
    "grey.png": (save(GREY[..., 0]), GREY),
    "16-bit.png": (save(GREY[..., 0].astype(np.uint16) * 257), GREY),
    "half-clear.png": (save(np.dstack([PIXELS, np.full((530, 601), 128, np.uint8)])), PIXELS // 2 + 127),
    "profile.png": (save(PIXELS, icc_profile=swapping_profile()), PIXELS[..., ::-1]),
    "rgb.jpg": (save(PIXELS, quality=95), PIXELS),
    "progressive.jpg": (save(PIXELS, quality=95, progressive=True), PIXELS),
    "turned.jpg": (turned_by_exif, PIXELS),
    "strips.tif": (tiff(PIXELS, compression="lzw"), PIXELS),
    "planar.tif": (tiff(PLANAR, photometric="rgb", planarconfig="separate"), PIXELS),
    "12-bit.tif": (tiff(PIXELS.astype(np.uint16) * 16, tile=(64, 64)), PIXELS),
    "float.tif": (tiff(GREY[..., 0] / np.float32(255)), GREY),
    "inverted.tif": (tiff(255 - GREY[..., 0], photometric="miniswhite"), GREY),
    "zstd.tif": (tiff(PLANAR, photometric="rgb", planarconfig="separate", compression="zstd"), PIXELS),
    "jpeg2000.ome.tif": (tiff(PIXELS, tile=(256, 256), compression="jpeg2000"), PIXELS),
    "channels.ome.tif": (
        tiff(PLANAR, photometric="minisblack", metadata={"axes": "CYX"}, tile=(64, 64)),
        PIXELS,
    ),
    "stack.ome.tif": (
        tiff(np.stack([PLANAR, PLANAR * 0], 1), photometric="minisblack", metadata={"axes": "CZYX"}),
        PIXELS,
    ),
    "fluorescence.ome.tif": (
        tiff(PLANAR[:2], metadata={"axes": "CYX", "Channel": {"Color": [-16776961, 16711935]}}),
        PIXELS * np.uint8([1, 1, 0]),
    ),
}


@pytest.mark.parametrize("name", IMAGES)
def test_a_plain_image_becomes_a_pyramid_of_the_same_picture(tmp_path, name, monkeypatch):
    monkeypatch.setattr(plain, "_BAND_PIXELS", 60_000)
    write, expected = IMAGES[name]
    write(tmp_path / name)
    info = inspect_slide(tmp_path / name)
    assert (info.width, info.height, info.mpp, info.needs_pyramid) == (601, 530, None, True)
    with converted(tmp_path / name) as reader:
        assert reader.planes.all[0].stored and not reader.info.needs_pyramid
        for factor in (1, 2, 4):
            level = shrunk(np.ascontiguousarray(expected), factor)
            assert difference(reader.read(0, 0, level.shape[1], level.shape[0], factor), level) < 3


@pytest.mark.parametrize("tile", [None, (64, 64)])
@pytest.mark.parametrize(
    ("options", "mpp"),
    [
        ({}, None),
        ({"resolution": (72, 72), "resolutionunit": "INCH"}, None),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, None),
        ({"resolution": (10, 10), "resolutionunit": "CENTIMETER"}, None),
        ({"resolution": (40_000, 20_000), "resolutionunit": "CENTIMETER"}, (0.25, 0.5)),
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}, (0.25, 0.25)),
        (
            {"ome": True, "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 2}},
            (0.25, 2),
        ),
    ],
)
def test_only_a_plausible_scale_is_believed(tmp_path, options, mpp, tile):
    tifffile.imwrite(tmp_path / "slide.tif", flat(100, 100), tile=tile, **options)
    assert inspect_slide(tmp_path / "slide.tif").mpp == mpp


def test_only_a_large_slide_without_levels_needs_a_pyramid(tmp_path):
    assert not inspect_slide(write_tiled(tmp_path / "small.svs", flat(2200, 3000), aperio=True)).needs_pyramid
    large = write_tiled(tmp_path / "large.svs", flat(5200, 5000), aperio=True)
    assert inspect_slide(large).needs_pyramid
    with converted(large) as reader:
        assert (reader.info.needs_pyramid, reader.info.mpp) == (False, (0.5, 0.5))
        assert difference(reader.thumbnail(52), flat(52, 50)) < 2


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    for name in ("rgb.png", "turned.jpg", "strips.tif", "channels.ome.tif"):
        IMAGES[name][0](folder / name)
    # libtiff puts the directory after the pixels, as scanners do.
    Image.fromarray(PIXELS).save(folder / "directory-last.tif", compression="tiff_lzw")
    write_tiled(folder / "slide.svs", PIXELS, (1, 4), aperio=True)
    return sorted(folder.iterdir())


@settings(max_examples=30, derandomize=True, deadline=None)
@given(share=st.floats(0.001, 0.99))
def test_a_file_cut_anywhere_is_called_truncated(whole_files, share):
    for path in whole_files:
        content = path.read_bytes()
        cut = path.with_name(f"cut-{path.name}")
        cut.write_bytes(content[: int(len(content) * share)])
        with pytest.raises(SlideError, match="truncated"):
            inspect_slide(cut)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=60, derandomize=True, deadline=None)
@given(changes=st.dictionaries(st.integers(4, 300), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_header_is_read_or_refused_without_naming_the_file(whole_files, changes):
    for path in whole_files:
        content = bytearray(path.read_bytes())
        for position, value in changes.items():
            content[position] = value
        damaged = path.with_name(f"secret-{path.name}")
        damaged.write_bytes(content)
        try:
            assert inspect_slide(damaged).width > 0
        except SlideError as error:
            assert "secret" not in str(error)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "has gone"), (b"", "empty"), (b"Dear colleague", "not a slide")]
)
def test_what_is_no_slide_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "slide.svs").write_bytes(content)
    for attempt in (inspect_slide, open_slide):
        with pytest.raises(SlideError, match=cause):
            attempt(tmp_path / "slide.svs")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda folder: folder.rename(folder.with_name("elsewhere")), "whole folder"),
        (lambda folder: (folder / "Data0000.dat").unlink(), "whole folder"),
        (lambda folder: (folder / "Data0000.dat").write_bytes(b"\xff\xd8"), "truncated"),
        (lambda folder: (folder / "Index.dat").write_bytes(b"01.02abcd"), "truncated"),
    ],
)
def test_an_incomplete_mrxs_is_refused(tmp_path, harm, cause):
    path = write_mrxs(tmp_path / "slide.mrxs", [(1, 1)])
    assert inspect_slide(path).format == "mirax"
    harm(tmp_path / "slide")
    with pytest.raises(SlideError, match=cause):
        inspect_slide(path)


def test_an_index_may_not_name_files_outside_its_folder(tmp_path):
    path = write_mrxs(tmp_path / "slide.mrxs", [(1, 1)])
    (tmp_path / "slide/Data0000.dat").rename(tmp_path / "other.dat")
    index = tmp_path / "slide/Slidedat.ini"
    index.write_bytes(index.read_bytes().replace(b"Data0000.dat", b"../other.dat"))
    (tmp_path / "slide.txt").write_text("[Virtual Microscope Specimen]\nImageFile=../other.jpg\n")
    for attempt in (path, tmp_path / "slide.txt"):
        with pytest.raises(SlideError, match="outside its folder"):
            inspect_slide(attempt)


def test_an_image_past_the_pixel_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge.png"
    save(flat(8, 8))(path)
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">2I", 60_000, 60_000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(SlideError, match="too large: 60,000 x 60,000"):
        inspect_slide(path)


def test_a_cancelled_pyramid_leaves_nothing(tmp_path):
    save(PIXELS)(tmp_path / "image.png")

    def cancel(done):
        if done:
            raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match="cancelled"):
        write_pyramid(tmp_path / "image.png", tmp_path / "out/pyramid.tif", cancel)
    assert not list((tmp_path / "out").iterdir())


def test_a_full_disk_is_named_and_leaves_no_pyramid(tmp_path):
    save(PIXELS)(tmp_path / "image.png")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with contextlib.ExitStack() as stack, pytest.raises(SlideError, match="disk is full"):
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        write_pyramid(tmp_path / "image.png", tmp_path / "out/pyramid.tif", lambda _: None)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("pattern", "kind", "size", "mpp"),
    [
        ("tcga*.svs", "aperio", (4443, 3567), None),
        ("CMU*.svs", "aperio", (2220, 2967), 0.499),
        ("small.svs", "aperio", (16, 16), 0.499),
        ("sm_image.dcm", "dicom", (50, 50), 0.499),
        ("boxes_1.dcm", "dicom", (16, 16), 0.499),
        ("boxes.png", "png", (300, 250), None),
        ("boxes.tiff", "generic-tiff", (300, 250), None),
        ("*.ndpi", "hamamatsu", (3968, 4864), 0.228),
        ("training*.tif", "generic-tiff", (1024, 1024), None),
        ("HE_example.tif", "ome-tiff", (1380, 1484), 0.5),
    ],
)
def test_real_files_open_and_are_refused_when_cut(shared, tmp_path, pattern, kind, size, mpp):
    (path,) = (shared / "data/slides").rglob(pattern)
    info = inspect_slide(path)
    assert (info.format, (info.width, info.height), info.mpp and round(info.mpp[0], 3)) == (kind, size, mpp)
    if info.needs_pyramid:
        write_pyramid(path, tmp_path / "pyramid.tif", lambda _: None)
        with open_slide(tmp_path / "pyramid.tif") as reader:
            assert difference(reader.read(0, 0, *size), np.asarray(Image.open(path).convert("RGB"))) < 3
    (tmp_path / path.name).write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(SlideError, match=r"truncated|incomplete"):
        inspect_slide(tmp_path / path.name)


def test_a_real_nonconforming_dicom_is_refused(shared):
    with pytest.raises(SlideError, match="DICOM file is not"):
        inspect_slide(shared / "data/slides/format-fixtures/pathml/small_dicom.dcm")
