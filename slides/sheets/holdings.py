"""A project's slides, cases and patients as plain rows, and how a sheet's names find them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from slides.diagnoses.classes import Entry
from slides.sheets.values import without_decimal
from workspace.errors import UserError

_THOUSANDS = re.compile(r"\d{1,3}(?:[ ,]\d{3})+")

Key = Any
"""A primary key, as the database holds it."""


class SlideRow(NamedTuple):
    name: str
    source: str
    case: Key
    block: str
    level: str
    stain: str


class CaseRow(NamedTuple):
    name: str
    patient: Key
    diagnosis: str | None = None
    site: str = ""
    procedure: str = ""
    age: int | None = None
    sex: str = ""


class PatientRow(NamedTuple):
    code: str
    split: str


SLIDE_FIELDS = ("block", "level", "stain")
CASE_FIELDS = ("diagnosis", "site", "procedure", "age", "sex")


@dataclass
class Holdings:
    slides: dict[Key, SlideRow]
    cases: dict[Key, CaseRow]
    patients: dict[Key, PatientRow]
    diagnoses: list[Entry]


def folded(name: str) -> str:
    """Equal for two spellings of one name. macOS stores accents apart from their letters."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return re.sub("[ ,]", "", name) if _THOUSANDS.fullmatch(name) else name


class Spellings:
    """Gives names that differ only in how they are typed the one spelling that was there first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._folded = {folded(name): name for name in sorted(self._exact)}

    def of(self, name: str) -> str:
        return name if name in self._exact else self._folded.setdefault(folded(name), name)


class SlideNames:
    def __init__(self, slides: dict[Key, SlideRow]) -> None:
        self._slides = slides
        self._full: defaultdict[str, list[Key]] = defaultdict(list)
        self._stems: defaultdict[str, list[Key]] = defaultdict(list)
        self._numbers: defaultdict[str, list[Key]] = defaultdict(list)
        for key, slide in slides.items():
            name = folded(slide.name)
            stem = name.rpartition(".")[0] or name
            self._full[name].append(key)
            for each in {stem, stem.removesuffix(".ome")}:
                self._stems[each].append(key)
            # Excel drops the zeros of 0042.
            if stem.isdecimal():
                self._numbers[stem.lstrip("0")].append(key)

    def find(self, text: str) -> Key | None:
        path = text.replace("\\", "/").strip("/")
        *folders, name = folded(path).split("/")
        found = (
            self._full.get(name)
            or self._stems.get(name)
            or self._numbers.get(without_decimal(name).lstrip("0"))
        )
        if not found or len(found) == 1:
            return found[0] if found else None

        def likeness(key: Key) -> tuple[int, bool]:
            slide = self._slides[key]
            own = reversed(folded(slide.source).split("/")[:-1])
            same = [a == b for a, b in zip(reversed(folders), own, strict=False)]
            return [*same, False].index(False), slide.name.startswith(path.rpartition("/")[2])

        first, second, *_ = sorted(found, key=likeness, reverse=True)
        if likeness(first) == likeness(second):
            raise UserError(f"“{text}” fits {len(found)} slides. Give its extension or its folder too.")
        return first
