"""Pointing at places on a slide that is shown whole, as it is when a viewer opens."""

from io import BytesIO

import numpy as np
from PIL import Image


def on_screen(page, slide, x, y):
    box = page.locator("#stage").bounding_box()
    scale = 0.96 * min(box["width"] / slide["width"], box["height"] / slide["height"])
    return (
        box["x"] + box["width"] / 2 + (x - slide["width"] / 2) * scale,
        box["y"] + box["height"] / 2 + (y - slide["height"] / 2) * scale,
    )


def drag(page, *points, steps=3):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=steps)
    page.mouse.up()


def pixels(page):
    return np.asarray(Image.open(BytesIO(page.screenshot())).convert("RGB")).astype(int)
