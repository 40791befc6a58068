"""How higher apps put their own Deep Zoom layers, such as masks and heatmaps, on the tile path."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from slides.models import Slide
    from workspace.access import Action


class TileLayer(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    @property
    def tile_size(self) -> int: ...

    @property
    def format(self) -> str:
        """Either "jpeg" or "png"."""

    def tile(self, level: int, column: int, row: int) -> bytes:
        """Called from several threads, only for tiles that exist. The result is cached."""


@dataclass(frozen=True)
class LayerKind:
    action: "Action"
    opener: Callable[["Slide", str], TileLayer]


LAYER_KINDS: dict[str, LayerKind] = {}


def register_layer(prefix: str, action: "Action", opener: Callable[["Slide", str], TileLayer]) -> None:
    """Serve the layer `prefix-KEY` from `opener(slide, KEY)`, to those who may do `action` on the slide.

    The prefix has no hyphen. The opener raises Http404 for an unknown key, and is called again every
    few seconds while the layer is viewed, so it should be quick. A key's content must never change.
    """
    LAYER_KINDS[prefix] = LayerKind(action, opener)
