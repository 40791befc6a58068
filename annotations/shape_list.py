"""A slide's shapes as JSON text."""

import json
from collections.abc import Iterator

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotations.models import Shape
from annotations.operations import SHAPE_COLUMNS


def write_shape_list(sequence: int, shapes: QuerySet[Shape]) -> Iterator[str]:
    """Geometries pass through as they are stored: parsing and rewriting them would be most of the work."""
    columns = {name: column for name, column in SHAPE_COLUMNS.items() if name != "geometry"}
    rows = shapes.values_list(*columns.values(), Cast("geometry", TextField()))
    encode = json.JSONEncoder(default=str, separators=(",", ":")).encode
    yield f'{{"sequence":{sequence},"shapes":['
    for index, (*values, geometry) in enumerate(rows.iterator()):
        fields = encode(dict(zip(columns, values, strict=True)))
        yield f'{"," if index else ""}{{"geometry":{geometry},{fields[1:]}'
    yield "]}"
