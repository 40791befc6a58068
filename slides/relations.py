"""The rows of any app that point to one of this app. This app may not import them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import ForeignKey, ManyToOneRel, Model, Q, UniqueConstraint


def keys_to(model: type[Model]) -> list["ForeignKey[Any, Any]"]:
    """Hidden relations count, which brings in the tables behind many-to-many fields."""
    relations = model._meta.get_fields(include_hidden=True)
    return [relation.field for relation in relations if isinstance(relation, ManyToOneRel)]


def uses_of(row: Model) -> Counter[type[Model]]:
    """How many rows of each model point to this one."""
    uses = Counter[type[Model]]()
    for key in keys_to(type(row)):
        uses[key.model] += key.model._base_manager.filter(**{key.name: row}).count()
    return +uses


def unique_with(key: "ForeignKey[Any, Any]") -> Iterator[tuple[list[str], Q]]:
    """For each rule of uniqueness that takes in the key: its other fields, and the rows that it binds."""
    options = key.model._meta
    rules: list[tuple[Any, Q]] = [(fields, Q()) for fields in options.unique_together]
    rules += [(c.fields, c.condition or Q()) for c in options.constraints if isinstance(c, UniqueConstraint)]
    if key.unique:
        rules.append(([key.name], Q()))
    for fields, condition in rules:
        if key.name in fields:
            yield [name for name in fields if name != key.name], condition
