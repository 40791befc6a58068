"""Names in the order that people expect: S2 before S10, whatever the letter case."""

import re
from typing import Any

from django.db import models

_NUMBER = re.compile(r"0*([0-9]+)")


def sort_key(name: str) -> str:
    """Each number follows its own length, so that comparing text compares the numbers."""
    return _NUMBER.sub(lambda number: f"{len(number[1]):03}{number[1]}", name.casefold())


class SortKeyField(models.TextField):
    """The key of the row's `str()`. It is stored because only an index can sort 50,000 rows at once."""

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        return sort_key(str(model_instance))
