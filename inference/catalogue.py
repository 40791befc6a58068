"""The kinds of model: each folder of `inference/kinds` that has a `kind.py` with a `KIND`."""

import pkgutil
from importlib import import_module
from typing import Any

from inference import kinds
from inference.kinds.base import Kind
from workspace.errors import UserError

_found: list[Kind[Any]] = [
    import_module(f"{kinds.__name__}.{folder.name}.kind").KIND
    for folder in pkgutil.iter_modules(kinds.__path__)
    if folder.ispkg
]
# In the order of the Models page, which opens on the kind that the others build on.
KINDS = {
    kind.name: kind for kind in sorted(_found, key=lambda kind: (kind.name != "segmentation", kind.title))
}


def kind_named(name: str) -> Kind[Any]:
    if name not in KINDS:
        raise UserError(f"There is no such kind of model. Choose from: {', '.join(KINDS)}.")
    return KINDS[name]
