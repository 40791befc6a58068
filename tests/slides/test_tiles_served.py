"""Tiles from the real server."""

from xml.etree import ElementTree

import numpy as np
import openslide
import psutil

from slides.tiles.lookup import MAX_OPEN_SLIDES
from tests.live import eventually
from tests.slides.slide_files import corrupt_tile, decode, flat, picture, write_tiled


def add(server, path, project):
    token = server.add_user(project, project, "expert")["token"]
    slides = server.command("import_slides", path, "--project", project)
    return server.client(token), [f"/tiles/{slide['id']}" for slide in slides]


def test_a_slide_is_served_until_its_file_goes_and_again_when_it_is_back(server, tmp_path):
    path = write_tiled(tmp_path / "Jane Doe.svs", picture(1000, 700), (1, 4), aperio=True)
    corrupt_tile(path, 0)
    client, (base,) = add(server, path, "tiles-served")
    descriptor = ElementTree.fromstring(client.get(f"{base}/image.dzi").content)
    assert (descriptor.get("TileSize"), descriptor[0].attrib) == ("240", {"Width": "1000", "Height": "700"})

    corrupt = client.get(f"{base}/image_files/10/0_0.jpeg")
    assert (corrupt.status_code, "damaged" in corrupt.text) == (422, True)
    tile = f"{base}/image_files/10/1_0.jpeg"
    expected = np.asarray(openslide.OpenSlide(path).read_region((240, 0), 0, (240, 240)))[..., :3]
    assert np.array_equal(decode(client.get(tile).content), expected)
    assert client.get(tile, headers={"Connection": "close"}).content == client.get(tile).content
    assert (client.head(tile).status_code, client.post(tile).status_code) == (200, 405)

    path.rename(tmp_path / "moved")
    eventually(lambda: client.get(tile).status_code == 410)
    for gone in (client.get(tile), client.get(f"{base}/thumbnail.jpeg")):
        assert "has gone" in gone.text and "Jane" not in gone.text
    (tmp_path / "moved").rename(path)
    assert client.get(tile).status_code == 200


def test_open_files_stay_bounded(server, tmp_path):
    for number in range(5 * MAX_OPEN_SLIDES):
        write_tiled(tmp_path / f"{number}.tif", flat(64, 64), tile=64)
    client, bases = add(server, tmp_path, "tiles-bounded")
    assert {client.get(f"{base}/image_files/5/0_0.jpeg").status_code for base in bases} == {200}
    held = {
        file.path for file in psutil.Process(server.process.pid).open_files() if str(tmp_path) in file.path
    }
    assert 0 < len(held) <= 4 * MAX_OPEN_SLIDES < len(bases)
