"""Conversion from a file's ICC profile to sRGB, which is all that leaves the reading layer."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from slides.reading.info import Pixels

_PROBE = (np.indices((16, 16, 16), np.uint8) * 17).transpose(1, 2, 3, 0).reshape(64, 64, 3)
_ROUNDING = 2
"""Vendors' copies of sRGB differ from each other by this many levels."""

Transform = ImageCms.ImageCmsTransform


@lru_cache(maxsize=4)
def srgb_transform(profile: bytes | None) -> Transform | None:
    """None when there is nothing to apply: no profile, sRGB under any name, or an unusable one."""
    if not profile:
        return None
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        intent = ImageCms.Intent(ImageCms.getDefaultIntent(source))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), "RGB", "RGB", intent)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    change = np.abs(to_srgb(_PROBE, transform).astype(int) - _PROBE).max()
    return transform if change > _ROUNDING else None


def to_srgb(pixels: Pixels, transform: Transform | None) -> Pixels:
    return pixels if transform is None else np.asarray(transform.apply(Image.fromarray(pixels)))
