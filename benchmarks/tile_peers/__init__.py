"""The servers that the tile benchmark compares, and the load that it puts on them."""
