"""Inserting many shapes. `bulk_create` takes five times as long, most of it in building SQL and JSON."""

from collections.abc import Sequence
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

from annotations.models import Shape

OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


def insert_shapes(shapes: Sequence[Shape]) -> None:
    """A geometry's coordinates may be arrays. The shapes are not told their new keys."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in Shape._meta.concrete_fields if not field.primary_key]

    def column(field: "models.Field[Any, Any]") -> list[Any]:
        values = [getattr(shape, field.attname) for shape in shapes]
        if isinstance(field, models.JSONField):
            return [orjson.dumps(value, option=OPTIONS).decode() for value in values]
        prepared = {value: field.get_db_prep_save(value, connection) for value in set(values)}
        return [prepared[value] for value in values]

    rows = list(zip(*map(column, fields), strict=True))
    names = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    blanks = ", ".join(["%s"] * len(fields))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {Shape._meta.db_table} ({names}) VALUES ({blanks})", rows)
