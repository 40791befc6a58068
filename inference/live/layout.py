"""The sizes that live learning works in, in model pixels unless they say otherwise."""

MPP = 1.0
CELL = 8  # Has one row of features.
STRIDE = 4  # Has one value of the overlay.

# The prediction is made in tiles, each from a window that adds context all round.
TILE = 512
HALO = 64
WINDOW = TILE + 2 * HALO

# Marks are learned in squares, each from a patch. They are small, so that a dab costs little.
SQUARE = 80
PATCH = 160

Place = tuple[int, int]
"""Column and row of a tile or of a square."""
