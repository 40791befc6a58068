"""Square textures that repeat without a seam. Each slice samples them through its own warp."""

from functools import cache

import numpy as np
import scipy
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from slides.synthetic.shapes import Floats

COLLAGEN_UM = 512
_COLLAGEN_PX = 2048


def sample(texture: NDArray[np.generic], x: Floats, y: Floats) -> Floats:
    """The nearest texels. The side is a power of two, so a bit mask wraps the coordinates."""
    side = len(texture)
    index = y.astype(np.int32) & (side - 1)
    index *= side
    index += x.astype(np.int32) & (side - 1)
    return texture.take(index, mode="wrap").astype(np.float32, copy=False)


@cache
def noise() -> Floats:
    """Smooth noise of unit variance, whose blobs are about 8 texels across."""
    side = 512
    rates = scipy.fft.fftfreq(side)[:, None] ** 2 + scipy.fft.rfftfreq(side) ** 2
    field = scipy.fft.irfft2(
        scipy.fft.rfft2(np.random.default_rng(0).normal(size=(side, side))) * np.exp(-rates * 130)
    )
    return np.asarray(field / field.std(), np.float32)


def collagen(mpp: float) -> NDArray[np.uint8]:
    """Eosin density of COLLAGEN_UM of dermis, with texels about half a pixel wide."""
    return _collagen(int(np.clip(np.log2(mpp * _COLLAGEN_PX / COLLAGEN_UM) - 1, 0, 5)))


@cache
def _collagen(halvings: int) -> NDArray[np.uint8]:
    if halvings:
        return np.asarray(Image.fromarray(_collagen(0)).reduce(2**halvings))
    rng = np.random.default_rng(0)
    image = Image.new("L", (_COLLAGEN_PX, _COLLAGEN_PX), 22)
    draw = ImageDraw.Draw(image)
    t = np.linspace(-1, 1, 25)
    for _ in range(1900):
        # Most bundles run along the surface. Some are cut across, and show as short lumps.
        across = rng.random() < 0.3
        length, girth = rng.uniform((25, 16), (60, 32)) if across else rng.uniform((70, 9), (220, 27))
        crimp = rng.uniform(2, 10) * np.sin(t * length / rng.uniform(11, 26) + rng.uniform(0, 7))
        spine = t * length + 1j * (crimp + rng.normal(0, 0.16) * length * t**2)
        side = 1j * girth * (1 - t**2) ** 0.6 * rng.uniform(0.88, 1.12, len(t))
        turn = np.exp(1j * rng.normal(0, 0.42))
        centre = complex(*rng.uniform(0, _COLLAGEN_PX, 2))
        cleft, tone = rng.uniform(1.05, 1.7), rng.uniform(115, 205)
        # The cleft around the bundle, the bundle, and its fibrils.
        bands = [(-cleft, cleft, rng.uniform(0, 60)), (-1, 1, tone)]
        bands += [
            (at, at + rng.uniform(0.1, 0.3), tone + rng.normal(-6, 28)) for at in rng.uniform(-1, 0.7, 4)
        ]
        limits = np.array(bands)
        rings = np.hstack([spine + side * limits[:, :1], (spine + side * limits[:, 1:2])[:, ::-1]]) * turn
        for dx in _copies(centre.real, length + 50):
            for dy in _copies(centre.imag, length + 50):
                outlines = (rings + centre + complex(dx, dy)).view(float).tolist()
                for outline, band in zip(outlines, bands, strict=True):
                    draw.polygon(outline, fill=int(np.clip(band[2], 0, 255)))
    return np.asarray(image.filter(ImageFilter.BoxBlur(1.8)))


def _copies(at: float, reach: float) -> list[int]:
    """The shifts at which a shape must be drawn so that it wraps around the texture's edge."""
    return [shift for shift in (-_COLLAGEN_PX, 0, _COLLAGEN_PX) if -reach < at + shift < _COLLAGEN_PX + reach]
