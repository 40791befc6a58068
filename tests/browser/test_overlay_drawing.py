"""How the viewer draws masks. They are made up, so the test stands in for the server's list and tiles."""

import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from inference.masks import Grid, MaskFile, write_mask
from inference.overlays import CLEAR, MaskLayer
from slides.tiles.deepzoom import DeepZoom
from tests.browser.gestures import on_screen, pixels
from tests.live import eventually

SLIDE = {"width": 3001, "height": 1803}
GRID = Grid(751, 451, 4, 4)
SQUARE = 120
PATTERNS = {
    "Uniform": lambda x, y: np.full(x.shape, 2),
    "Checker": lambda x, y: (x // SQUARE + y // SQUARE) % 2 + 1,
}


def test_a_half_transparent_mask_has_no_seams_and_a_checker_lines_up_at_the_far_corner(server, lab, tmp_path):
    Image.new("RGB", (SLIDE["width"], SLIDE["height"]), "white").save(tmp_path / "white.png")
    [slide] = server.command("import_slides", tmp_path / "white.png", "--project", lab.name, "--mpp", 1)
    layers = {}
    for name, pattern in PATTERNS.items():
        tiles = (pattern(*GRID.tile_centres(*place)).astype(np.uint8) for place in GRID.tiles())
        write_mask(tmp_path / name, GRID, tiles)
        layers[name] = MaskLayer(MaskFile(tmp_path / name), [CLEAR, "#000000"])

    def serve(route):
        name, *place = re.findall(r"Uniform|Checker|\d+", route.request.url.partition("/made-up/")[2])
        descriptor = DeepZoom(GRID.width, GRID.height, 256).descriptor("png")
        route.fulfill(body=layers[name].tile(*map(int, place)) if place else descriptor)

    listed = [
        {"title": name, "dzi_url": f"/made-up/{name}.dzi", "width": 3004, "legend": [], "continuous": False}
        for name in layers
    ]
    overlay = {"id": "one", "title": "Test", "synthetic": True, "layers": listed}
    page = lab.page
    page.route("**/made-up/**", serve)
    page.route("**/predictions/", lambda route: route.fulfill(json={"overlays": [overlay], "unfinished": []}))
    page.goto(f"{server.url}/slides/{slide['id']}/")
    expect(page.locator("#overlays .badge")).to_be_visible()
    page.locator("#overlays").get_by_label("Opacity").fill("50")

    def greys(left, top, right, bottom):
        (x0, y0), (x1, y1) = on_screen(page, SLIDE, left, top), on_screen(page, SLIDE, right, bottom)
        return pixels(page)[round(y0) : round(y1), round(x0) : round(x1), 0]

    # Tiles meet at multiples of 1,024.
    eventually(lambda: np.abs(greys(500, 700, 2500, 1500) - 127.5).max() < 2)

    page.get_by_label("What the overlay shows").select_option("Checker")

    def lines_up():
        """Around the last corner between squares, to within two pixels of the screen."""
        x, y = 24 * SQUARE, 14 * SQUARE
        dark = greys(x - 60, y - 60, x + 60, y + 60) < 190
        down, across = (side // 2 - 2 for side in dark.shape)
        light_ones = dark[:down, :across].any() or dark[-down:, -across:].any()
        return not light_ones and dark[:down, -across:].all() and dark[-down:, :across].all()

    eventually(lines_up)
