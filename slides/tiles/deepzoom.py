"""Deep Zoom arithmetic, with no overlap. Level 0 is one pixel, and each level doubles the one before."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DeepZoom:
    width: int
    height: int
    tile_size: int

    @property
    def max_level(self) -> int:
        """The level at full resolution."""
        return (max(self.width, self.height) - 1).bit_length()

    def downsample(self, level: int) -> int:
        """Full-resolution pixels per pixel of the level."""
        return 1 << (self.max_level - level)

    def level_size(self, level: int) -> tuple[int, int]:
        downsample = self.downsample(level)
        return -(-self.width // downsample), -(-self.height // downsample)

    def grid(self, level: int) -> tuple[int, int]:
        """The number of columns and rows."""
        width, height = self.level_size(level)
        return -(-width // self.tile_size), -(-height // self.tile_size)

    def has_tile(self, level: int, column: int, row: int) -> bool:
        if not 0 <= level <= self.max_level:
            return False
        columns, rows = self.grid(level)
        return 0 <= column < columns and 0 <= row < rows

    def tile_box(self, level: int, column: int, row: int) -> tuple[int, int, int, int]:
        """Left, top, width and height in the level's own pixels. Tiles at the far edges are smaller."""
        width, height = self.level_size(level)
        left, top = column * self.tile_size, row * self.tile_size
        return left, top, min(self.tile_size, width - left), min(self.tile_size, height - top)

    def descriptor(self, image_format: str) -> bytes:
        """The .dzi document."""
        return (
            '<?xml version="1.0" encoding="UTF-8"?>'
            '<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" '
            f'Format="{image_format}" Overlap="0" TileSize="{self.tile_size}">'
            f'<Size Width="{self.width}" Height="{self.height}"/></Image>'
        ).encode()
