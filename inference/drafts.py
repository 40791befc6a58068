"""The tiles of a prediction that is under way. The viewer shows them, and they become its files."""

import json
import shutil
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from inference.masks import TILE, UNSWEPT, Grid, Mask, unpack
from inference.sources import Pixels

DRAFT = "draft"
CLASSES = "classes"


class Draft:
    """Holds several layers of each tile. Tiles are added row by row, and never change."""

    def __init__(self, folder: Path, grid: Grid) -> None:
        self._folder, self._grid = folder / DRAFT, grid
        self._added: dict[tuple[int, int], Path] = {}
        self._folder.mkdir()
        (self._folder / "grid.json").write_text(json.dumps(asdict(grid)))

    def add(self, place: tuple[int, int], layers: Mapping[str, Pixels]) -> None:
        unfinished = self._folder / "next"
        unfinished.mkdir()
        for name, tile in layers.items():
            (unfinished / name).write_bytes(zlib.compress(tile.tobytes(), 1))
        self._added[place] = unfinished.rename(self._folder / "{1}_{0}".format(*place))

    def tiles(self, layer: str, fill: int = UNSWEPT) -> Iterator[Pixels]:
        """All of the grid, with `fill` where no tile was added."""
        blank = np.full((TILE, TILE), fill, np.uint8)
        for place in self._grid.tiles():
            yield unpack((self._added[place] / layer).read_bytes()) if place in self._added else blank

    def remove(self) -> None:
        shutil.rmtree(self._folder)


class DraftMask(Mask):
    """The classes of a draft's first tiles, by default all so far. The draft may vanish at any time."""

    def __init__(self, folder: Path, count: int | None = None) -> None:
        self._folder = folder / DRAFT
        names = [path.name for path in self._folder.iterdir() if "_" in path.name]
        self.places = frozenset(sorted(tuple(map(int, name.split("_"))) for name in names)[:count])
        if not self.places:
            raise FileNotFoundError(self._folder)
        self.grid = Grid(**json.loads((self._folder / "grid.json").read_text()))

    def _tile(self, level: int, column: int, row: int) -> Pixels:
        if (row, column) not in self.places:
            return np.full((TILE, TILE), UNSWEPT, np.uint8)
        return unpack((self._folder / f"{row}_{column}" / CLASSES).read_bytes())
