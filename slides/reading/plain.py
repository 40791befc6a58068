"""Images that OpenSlide does not read, as bands of sRGB rows from top to bottom."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION

from slides.reading.colour import srgb_transform, to_srgb
from slides.reading.errors import DAMAGED, SlideError
from slides.reading.info import Pixels, SlideInfo, plausible_mpp
from slides.reading.tiff_layout import read_layout

MAX_SIDE = 500_000
MAX_PIXELS = {"tiff": 50_000_000_000, "png": 2_000_000_000, "jpeg": 2_000_000_000}
MAX_INTERLACED_PIXELS = 250_000_000
"""Progressive JPEG and interlaced PNG can only be decoded whole."""

_BAND_PIXELS = 2_000_000
_BEYOND_VIPS = (
    COMPRESSION.JPEG2000,
    COMPRESSION.JPEG_2000_LOSSY,
    COMPRESSION.APERIO_JP2000_RGB,
    COMPRESSION.JPEGXL,
    COMPRESSION.JPEGXR,
    COMPRESSION.ZSTD,
    COMPRESSION.LZMA,
)

Samples = NDArray[Any]

# libvips would remember files by name, and keep them open.
pyvips.cache_set_max(0)


class PlainImage:
    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        self._tiff = tiff = read_layout(path) if kind == "tiff" else None
        self._by_tifffile = tiff is not None and tiff.compression in _BEYOND_VIPS
        self.is_upright_rgb = tiff is not None and tiff.is_upright_rgb
        self._turned = self._has_alpha = False
        limit, mpp = MAX_PIXELS[kind], tiff.mpp if tiff else None
        if tiff and self._by_tifffile:
            width, height, self._profile = tiff.width, tiff.height, tiff.profile
        else:
            image = self._load()
            self._turned = _field(image, "orientation") not in (None, 1)
            self._has_alpha = bool(image.hasalpha())
            self._profile = None if image.interpretation == "cmyk" else _field(image, "icc-profile-data")
            if _field(image, "interlaced"):
                limit = MAX_INTERLACED_PIXELS
            # libvips gives pixels per millimetre.
            mpp = mpp if tiff else plausible_mpp(1000 / (image.xres or 1), 1000 / (image.yres or 1))
            width, height = image.width, image.height
            if _field(image, "orientation") in (5, 6, 7, 8):
                width, height, mpp = height, width, mpp and (mpp[1], mpp[0])
        if max(width, height) > MAX_SIDE or width * height > limit:
            raise SlideError(
                f"The image is too large: {width:,} x {height:,} pixels. The limit for its format is "
                f"{limit / 1e6:,.0f} megapixels and {MAX_SIDE:,} pixels a side. Export it as a tiled slide."
            )
        self.info = SlideInfo(
            width=width,
            height=height,
            mpp=mpp,
            format=tiff.format if tiff else kind,
            bounds=(0, 0, width, height),
            associated_images=(),
            properties={"tiff.ImageDescription": tiff.description} if tiff and tiff.description else {},
            needs_pyramid=True,
        )

    def bands(self, heartbeat: Callable[[], None]) -> Iterator[Pixels]:
        """`heartbeat` is called during the extra pass that images of more than 8 bits need."""
        transform = srgb_transform(self._profile)
        white = None
        try:
            for samples in self._samples():
                white = white or self._white(samples.dtype, heartbeat)
                yield to_srgb(self._to_rgb(samples, white), transform)
        except (pyvips.Error, ValueError, RuntimeError) as error:
            raise SlideError(DAMAGED) from error

    def _white(self, dtype: np.dtype[Any], heartbeat: Callable[[], None]) -> float:
        """Cameras put 10, 12 or 14 bits in 16, which would show as black if taken at their word."""
        if dtype == np.uint8:
            return 255
        brightest = 0.0
        for samples in self._samples():
            heartbeat()
            colours = samples[..., :-1] if self._has_alpha else samples
            brightest = max(brightest, float(np.nan_to_num(colours, posinf=0).max()))
        depths = (0, 8, 16) if dtype.kind == "f" else (8, 10, 12, 14, 16)
        return next((white for bits in depths if brightest <= (white := max(1, 2**bits - 1))), brightest)

    def _to_rgb(self, samples: Samples, white: float) -> Pixels:
        colours = samples[..., :-1] if self._has_alpha else samples
        if white != 255 or samples.dtype != np.uint8:
            colours = np.nan_to_num(colours.astype(np.float32)) * (255 / white)
        if self._tiff and self._tiff.colours:
            colours = colours @ (np.array(self._tiff.colours, np.float32) / 255)
        if self._has_alpha:
            opaque = np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1
            colours = 255 + (colours - np.float32(255)) * (samples[..., -1:] / np.float32(opaque))
        if colours.dtype != np.uint8:
            colours = colours.round().clip(0, 255).astype(np.uint8)
        return colours[..., :3] if colours.shape[2] >= 3 else colours[..., :1].repeat(3, 2)

    def _samples(self) -> Iterator[Samples]:
        read = self._decode_with_tifffile if self._by_tifffile else self._decode_with_vips
        for channels in zip(*map(read, self._tiff.pages if self._tiff else (0,)), strict=True):
            yield np.concatenate(channels, 2)

    def _load(self, page: int = 0, access: str = "sequential") -> pyvips.Image:
        load = getattr(pyvips.Image, f"{self._kind}load")
        try:
            return load(str(self._path), access=access, fail_on="error", **({"page": page} if page else {}))
        except pyvips.Error as error:
            raise SlideError(DAMAGED) from error

    def _decode_with_vips(self, page: int) -> Iterator[Samples]:
        # To turn a large image, libvips unpacks it into a temporary file.
        image = self._load(page, "random").autorot() if self._turned else self._load(page)
        if image.interpretation in ("cmyk", "lab", "labq", "labs"):
            image = image.colourspace("srgb")
        dtype = pyvips.vimage.FORMAT_TO_TYPESTR[image.format]
        region, rows = pyvips.Region.new(image), max(16, _BAND_PIXELS // image.width)
        for top in range(0, image.height, rows):
            data = region.fetch(0, top, image.width, min(rows, image.height - top))
            yield np.frombuffer(data, dtype).reshape(-1, image.width, image.bands)

    def _decode_with_tifffile(self, number: int) -> Iterator[Samples]:
        with tifffile.TiffFile(self._path) as tiff:
            page = tiff.pages[number].aspage()
            planes, _, height, width, samples = page.shaped
            rows, columns = page.tilelength or page.rowsperstrip, page.tilewidth or width
            if rows * columns > MAX_INTERLACED_PIXELS:
                raise SlideError("The image is stored in pieces too large to decode. Export it with tiles.")
            down, across = -(-height // rows), -(-width // columns)
            for row in range(down):
                band = np.zeros((min(rows, height - row * rows), width, planes, samples), page.dtype)
                for plane, column in np.ndindex(planes, across):
                    index = (plane * down + row) * across + column
                    tiff.filehandle.seek(page.dataoffsets[index])
                    piece = page.decode(tiff.filehandle.read(page.databytecounts[index]) or None, index)[0]
                    if piece is not None:
                        part = band[:, column * columns : (column + 1) * columns, plane]
                        part[:] = piece[0, : part.shape[0], : part.shape[1]]
                yield band.reshape(len(band), width, -1)


def _field(image: pyvips.Image, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None
