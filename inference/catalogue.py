"""The kinds of model: each folder of `inference/kinds` that has a `kind.py` with a `KIND`."""

import pkgutil
from importlib import import_module
from typing import Any

from inference import kinds
from inference.kinds.base import Kind
from workspace.errors import UserError

KINDS: dict[str, Kind[Any]] = {
    kind.name: kind
    for folder in pkgutil.iter_modules(kinds.__path__)
    if folder.ispkg
    for kind in [import_module(f"{kinds.__name__}.{folder.name}.kind").KIND]
}


def kind_named(name: str) -> Kind[Any]:
    if name not in KINDS:
        raise UserError(f"There is no such kind of model. Choose from: {', '.join(KINDS)}.")
    return KINDS[name]
