"""Pink slides with a purple square of tumour. Nothing here needs Django."""

import numpy as np
import shapely

from inference.kinds.tumour.patches import OutlinedSlide
from tests.inference.fakes import BAND_COLOURS, fake_source

# Two patches by two, on a slide of four by three.
SQUARE = shapely.box(512, 256, 1024, 768)


def outlined_slide(patient, has_tumour):
    def colour_at(x, y):
        return BAND_COLOURS[np.where(has_tumour & (x >= 512) & (y >= 256), 1, 2)]

    outline = SQUARE if has_tumour else shapely.Polygon()
    return OutlinedSlide(fake_source(colour_at, 1024, 768), patient, has_tumour, outline)


def cohort(count):
    return [outlined_slide(f"patient {number}", number % 2 == 1) for number in range(count)]
