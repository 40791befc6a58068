"""The category that an imported diagnosis has under a study's scheme."""

from collections.abc import Collection, Iterable

from slides.diagnoses.classes import NUMERALS, Entry, read_numeral
from slides.diagnoses.matching import Matcher
from studies.schemes import ORDERS, OTHER, Scheme, class_of
from workspace.errors import UserError

_FOUR = {name.casefold(): name for name in ORDERS[Scheme.FOUR]}
_VERSIONS = {Scheme.MPATH_1: "1", Scheme.MPATH_2: "2"}


def _four_class(text: str) -> str | None:
    return _FOUR.get(text.casefold().removeprefix("p"))


def evident_scheme(texts: Collection[str]) -> Scheme:
    """Names are judged as names. Numerals mean different things in the two versions of MPATH-Dx."""
    classes = {text for text in texts if text.casefold() != OTHER}
    # Most, so that one slip is reported and does not change how all are judged.
    if 2 * len(list(filter(_four_class, classes))) > len(classes):
        return Scheme.FOUR
    if 2 * len(list(filter(read_numeral, classes))) > len(classes):
        raise UserError("The diagnoses are class numbers. Say which scheme they belong to.")
    return Scheme.DIAGNOSIS


class Judge:
    def __init__(self, scheme: Scheme, entries: Iterable[Entry]) -> None:
        self._scheme, self._matcher = scheme, Matcher(entries)
        self._known: dict[str, str] = {}
        self.unlisted: list[str] = []

    def category(self, text: str) -> str:
        """An empty text has none."""
        if text and text.casefold() not in self._known:
            self._known[text.casefold()] = self._find(text)
        return self._known.get(text.casefold(), "")

    def reference(self, text: str) -> str:
        """Two diagnoses outside the scheme share no class, so such a reference can judge no reading."""
        category = self.category(text)
        return "" if category == OTHER != text.casefold() else category

    def _find(self, text: str) -> str:
        scheme = self._scheme
        if scheme == Scheme.FOUR and (named := _four_class(text)):
            return named
        if (version := _VERSIONS.get(scheme)) and (numeral := read_numeral(text)):
            if numeral[0] in ("", version) and numeral[1] in NUMERALS[version]:
                return numeral[1]
        elif entry := self._matcher.match(text).entry:
            found = class_of(scheme, entry.name, entry.mpath_1, entry.mpath_2)
            if found or not entry.melanocytic:
                return found or OTHER
        elif scheme == Scheme.DIAGNOSIS:
            self.unlisted.append(text)
            return text
        elif text.casefold() == OTHER:
            return OTHER
        raise UserError(
            f"“{text}” has no class in the chosen scheme. Write its class in the sheet, "
            "add it to the project's diagnosis list, or choose another scheme."
        )
