"""Small synthetic slide files with known pixels."""

import struct
from io import BytesIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image, ImageCms

PINK = (220, 120, 170)


def picture(width, height, seed=0):
    """Smooth colours that differ everywhere, so that a shift shows but JPEG loses little."""
    coarse = np.random.default_rng(seed).integers(60, 230, (height // 32 + 2, width // 32 + 2, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def flat(width, height, colour=PINK):
    return np.full((height, width, 3), colour, np.uint8)


def shrunk(pixels, factor):
    return np.asarray(Image.fromarray(pixels).reduce(factor))


def decode(data):
    return np.asarray(Image.open(BytesIO(data)).convert("RGB"))


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def swapping_profile():
    """sRGB with its red and blue primaries exchanged. Applied twice, it changes nothing."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")


def write_tiled(path, pixels, factors=(1,), *, aperio=False, tile=240, missing=(), mpp=0.5, **tags):
    """A JPEG pyramid as scanners write it: level sizes rounded down, and edge tiles padded with black.

    Aperio tiles are RGB-coded, with nothing in the stream to say so. `missing` lists the (column, row)
    of the full-resolution tiles to leave out.
    """
    height, width = pixels.shape[:2]
    if aperio:
        tags["description"] = f"Aperio Image Library\n{width}x{height}|MPP = {mpp}|Filename = Jane Doe"
    elif mpp:
        tags = {"resolution": (1e4 / mpp, 1e4 / mpp), "resolutionunit": "CENTIMETER", **tags}
    with tifffile.TiffWriter(path) as writer:
        for factor in factors:
            level = shrunk(pixels, factor)[: height // factor, : width // factor]
            writer.write(
                _tiles(level, tile, aperio, missing if factor == 1 else ()),
                shape=level.shape,
                dtype=np.uint8,
                tile=(tile, tile),
                compression="jpeg",
                compressionargs={"outcolorspace": "RGB" if aperio else "YCbCr"},
                photometric="rgb" if aperio else "ycbcr",
                subsampling=(1, 1) if aperio else (2, 2),
                subfiletype=int(factor > 1 and not aperio),
                metadata=None,
                **tags,
            )
    return path


def _tiles(level, size, rgb_coded, missing):
    padded = np.pad(level, ((0, -level.shape[0] % size), (0, -level.shape[1] % size), (0, 0)))
    coding = {"outcolorspace": "RGB", "subsampling": "444"} if rgb_coded else {"subsampling": "420"}
    for row, column in np.ndindex(padded.shape[0] // size, padded.shape[1] // size):
        part = padded[row * size : (row + 1) * size, column * size : (column + 1) * size].copy()
        jpeg = bytes(imagecodecs.jpeg8_encode(part, level=90, colorspace="RGB", **coding))
        if rgb_coded:
            jpeg = jpeg[:2] + jpeg[4 + int.from_bytes(jpeg[4:6]) :]
            jpeg = jpeg.replace(b"R\x11\0G\x11\0B\x11\0", b"\0\x11\0\1\x11\0\2\x11\0", 1)
            jpeg = jpeg.replace(b"\x03R\0G\0B\0", b"\x03\0\0\1\0\2\0", 1)
        yield b"" if (column, row) in missing else jpeg


def corrupt_tile(path, index):
    with tifffile.TiffFile(path) as tiff:
        offset, length = tiff.pages[0].dataoffsets[index], tiff.pages[0].databytecounts[index]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\x55" * length)


def write_mrxs(path, scanned):
    """A plane of 4 x 4 images of 256 px, in which only the (column, row) in `scanned` exist, in pink."""
    folder = path.with_suffix("")
    folder.mkdir(parents=True)
    jpeg = bytes(imagecodecs.jpeg8_encode(flat(256, 256), level=95))
    path.write_bytes(jpeg)
    (folder / "Data0000.dat").write_bytes(jpeg * len(scanned))
    entries = [(row * 4 + column, n * len(jpeg), len(jpeg), 0) for n, (column, row) in enumerate(scanned)]
    pointers = struct.pack("<7I", 17, 0, 21, 0, 29, len(entries), 0)
    index = b"01.02abcd" + pointers + b"".join(struct.pack("<4I", *entry) for entry in entries)
    (folder / "Index.dat").write_bytes(index)
    settings = """[GENERAL]|SLIDE_VERSION=1.9|SLIDE_ID=abcd|IMAGENUMBER_X=4|IMAGENUMBER_Y=4
        |OBJECTIVE_MAGNIFICATION=20|[HIERARCHICAL]|HIER_COUNT=1|NONHIER_COUNT=1|INDEXFILE=Index.dat
        |HIER_0_NAME=Slide zoom level|HIER_0_COUNT=1|HIER_0_VAL_0_SECTION=LEVEL|NONHIER_0_NAME=Other
        |NONHIER_0_COUNT=1|[DATAFILE]|FILE_COUNT=1|FILE_0=Data0000.dat|[LEVEL]|IMAGE_CONCAT_FACTOR=0
        |OVERLAP_X=0|OVERLAP_Y=0|MICROMETER_PER_PIXEL_X=0.25|MICROMETER_PER_PIXEL_Y=0.26|IMAGE_FORMAT=JPEG
        |IMAGE_FILL_COLOR_BGR=16777215|DIGITIZER_WIDTH=256|DIGITIZER_HEIGHT=256"""
    (folder / "Slidedat.ini").write_text("\n".join(line.strip() for line in settings.split("|")), "utf-8-sig")
    return path
