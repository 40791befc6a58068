"""A diagnosis and its MPATH-Dx classes. The same numeral means different things in the two schemes."""

import re
from dataclasses import dataclass

from workspace.errors import UserError

SCHEMES = {"1": "MPATH-Dx 1", "2": "MPATH-Dx 2.0"}
NUMERALS = {"1": ("I", "II", "III", "IV", "V"), "2": ("0", "I", "II", "III", "IV")}
# Every pair of classes (scheme 1, scheme 2.0) that can be true together. An empty class is not known.
PAIRS = {
    ("", ""): "no class",
    ("I", "I"): "nevus or mild atypia",
    ("II", ""): "moderate atypia",
    ("II", "I"): "moderate atypia, low grade",
    ("II", "II"): "moderate atypia, high grade",
    ("III", "II"): "severe atypia / in situ",
    ("IV", "III"): "invasive, pT1a",
    ("V", "IV"): "invasive, pT1b or more",
    ("", "0"): "non-diagnostic",
    ("", "I"): "low-grade atypia",
    ("", "II"): "high-grade atypia / in situ",
}
_NUMERAL = re.compile(
    r"(?:m-?path(?:[- ]?dx)?[ :]*(?:(?:v|version )?(?P<scheme>[12])(?:\.0)?[ ,:]+)?)?"
    r"(?:(?:class|category)[ :]*)?(?P<numeral>[iv]{1,4}|\d)(?:[.,]0)?"
)


@dataclass(frozen=True)
class Entry:
    """A diagnosis, with no database behind it."""

    name: str
    synonyms: tuple[str, ...] = ()
    melanocytic: bool = False
    mpath_1: str = ""
    mpath_2: str = ""

    def class_in(self, scheme: str) -> str:
        return self.mpath_1 if scheme == "1" else self.mpath_2


def read_numeral(text: str) -> tuple[str, str] | None:
    """The scheme that the text itself states, or "", and its class in Roman. None if it is no numeral."""
    found = _NUMERAL.fullmatch(text.casefold())
    if not found:
        return None
    romans = dict(zip("12345", NUMERALS["1"], strict=True))
    return found["scheme"] or "", romans.get(found["numeral"], found["numeral"].upper())


def complete_classes(mpath_1: str, mpath_2: str) -> tuple[str, str]:
    """Check that the classes agree, and fill in the one that follows from the other."""
    for scheme, numeral in zip(SCHEMES, (mpath_1, mpath_2), strict=True):
        if numeral and numeral not in NUMERALS[scheme]:
            classes = ", ".join(NUMERALS[scheme])
            raise UserError(f"{SCHEMES[scheme]} has no class {numeral}. Its classes are {classes}.")
    if (mpath_1, mpath_2) in PAIRS:
        return mpath_1, mpath_2
    for pair in PAIRS:
        if mpath_1 in ("", pair[0]) and mpath_2 in ("", pair[1]):
            return pair
    fitting = " or ".join(second for first, second in PAIRS if first == mpath_1 and second)
    raise UserError(f"MPATH-Dx 1 class {mpath_1} is class {fitting} in MPATH-Dx 2.0, not class {mpath_2}.")


def class_choices() -> list[tuple[str, str]]:
    """Every kind of diagnosis for a menu, as a value that `read_class_choice` takes, and its words."""
    choices = [("other", "Not melanocytic")]
    for (first, second), meaning in PAIRS.items():
        named = [f"{name}: {n}" for name, n in zip(SCHEMES.values(), (first, second), strict=True) if n]
        choices.append(
            (f"{first}/{second}", f"Melanocytic, {meaning}" + (f" ({', '.join(named)})" if named else ""))
        )
    return choices


def read_class_choice(name: str, choice: str, synonyms: tuple[str, ...] = ()) -> Entry:
    mpath_1, melanocytic, mpath_2 = choice.partition("/")
    return Entry(name, synonyms, True, mpath_1, mpath_2) if melanocytic else Entry(name, synonyms)
