"""The live prediction as a mask, from which a region can be accepted as a mark."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.assist.accepting import Classified
from inference.kinds.base import Category, source_of
from inference.live import services
from inference.live.layout import MPP, STRIDE, TILE
from inference.masks import Grid
from inference.sources import Pixels
from inference.survey import obstacle
from slides.models import Slide
from workspace.errors import UserError

SIDE = TILE // STRIDE


class LiveMask:
    def __init__(self, slide: Slide) -> None:
        self._slide = str(slide.pk)
        scale_x, scale_y = source_of(slide).downsample(MPP * STRIDE)
        self.grid = Grid(int(-(-slide.width // scale_x)), int(-(-slide.height // scale_y)), scale_x, scale_y)
        self.head = self._ask([0, 0, 0, 0])

    def sample(self, slide_x: NDArray[np.float64], slide_y: NDArray[np.float64]) -> Pixels:
        reply = self._ask([float(each) for each in (slide_x[0], slide_y[0], slide_x[-1], slide_y[-1])])
        if reply["classes"] != self.head["classes"]:
            raise UserError("The live prediction has just changed. Click again.")
        columns, x = np.divmod((slide_x // self.grid.scale_x).astype(int), SIDE)
        rows, y = np.divmod((slide_y // self.grid.scale_y).astype(int), SIDE)
        values = np.zeros((len(y), len(x)), np.uint8)
        for tile in reply["tiles"]:
            pixels = np.frombuffer(zlib.decompress(base64.b64decode(tile["values"])), np.uint8)
            in_y, in_x = rows == tile["row"], columns == tile["column"]
            values[np.ix_(in_y, in_x)] = pixels.reshape(SIDE, SIDE)[np.ix_(y[in_y], x[in_x])]
        return values

    def _ask(self, box: list[float]) -> Any:
        return services.classes_in.ask(slide=self._slide, box=box)


def open_live(slide: Slide, key: str) -> Classified:
    if reason := obstacle(slide, slide.stain):
        raise UserError(f"There is no live prediction, because this slide {reason}.")
    mask = LiveMask(slide)
    classes: list[Category] = mask.head["classes"]
    training = ", trained on synthetic slides" if mask.head["synthetic"] else ""
    return Classified(mask, classes, f"Live learning{training}")
