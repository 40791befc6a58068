"""Finds the diagnosis that a pathologist means. A match accounts for every word, or it is no match."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from slides.diagnoses import starting
from slides.diagnoses.classes import Entry, complete_classes, read_numeral
from slides.diagnoses.wording import is_doubtful, words_of
from workspace.errors import UserError

MAX_NAME = 200
MAX_SYNONYMS = 500
_MELANOMA = set(starting.MELANOMA_WORDS.split())
_INVASIVE = {*starting.INVASIVE_WORDS.split(), "t1"}
_NEVUS = set(starting.NEVUS_WORDS.split())


@dataclass(frozen=True)
class Match:
    entry: Entry | None = None
    # Why there is no entry, and what the text could be if that is known.
    reason: str = ""
    candidates: tuple[Entry, ...] = ()
    # Whether the text always means one thing, so that an answer can be kept as a synonym.
    is_name: bool = False


class Matcher:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._exact = {words_of(text): e for e in self.entries for text in (*e.synonyms, e.name)}
        # A starting diagnosis that was renamed is still known by the synonyms that it kept.
        self._started_as: dict[str, Entry] = {}
        for first in starting.STARTING_LIST:
            if entry := next(filter(None, map(self.named, (first.name, *first.synonyms))), None):
                self._started_as[first.name] = entry
        self._phrases = [
            (
                entry,
                [set(words_of(text)) for text in (entry.name, *entry.synonyms) if not is_doubtful(text)],
                set(starting.QUALIFIERS[name].split()),
            )
            for name, entry in self._started_as.items()
        ]

    def named(self, text: str) -> Entry | None:
        """The entry with this name or synonym."""
        return self._exact.get(words_of(text))

    def match(self, text: str) -> Match:
        if entry := self.named(text):
            return Match(entry)
        if is_doubtful(text):
            return Match(reason="is a negation, a hedge or a differential")
        words = set(words_of(text))
        fitting = []
        for entry, phrases, qualifiers in self._phrases:
            present = [phrase for phrase in phrases if phrase <= words]
            if present and words <= qualifiers.union(*present) and entry not in fitting:
                fitting.append(entry)
        if len(fitting) == 1:
            return Match(fitting[0])
        reason, names = _left_open(words)
        if fitting or names:
            listed = [self._started_as[name] for name in names if name in self._started_as]
            return Match(reason=reason or "fits several diagnoses", candidates=tuple(fitting or listed))
        return Match(reason="is not on the diagnosis list", is_name=len(text) <= MAX_NAME and bool(words))

    def checked(self, entry: Entry) -> Entry:
        """The entry, tidied, if it can join the others."""
        name, *synonyms = (" ".join(text.split()) for text in (entry.name, *entry.synonyms))
        if not name:
            raise UserError("A diagnosis needs a name.")
        spellings = {
            text.casefold(): text for text in synonyms if text and text.casefold() != name.casefold()
        }
        if len(spellings) > MAX_SYNONYMS:
            raise UserError(f"A diagnosis can have at most {MAX_SYNONYMS} synonyms.")
        for text in (name, *spellings.values()):
            if len(text) > MAX_NAME or not text.isprintable() or not words_of(text):
                raise UserError(
                    f"“{text[:40]}” cannot be a name. Use plain words, up to {MAX_NAME} characters."
                )
            if read_numeral(text) and not is_class_name(text):
                raise UserError(f"“{text}” cannot be a name: its meaning depends on the MPATH-Dx scheme.")
            if other := self.named(text):
                raise UserError(f"“{text}” already means “{other.name}”, and cannot mean two diagnoses.")
        if not entry.melanocytic and (entry.mpath_1 or entry.mpath_2):
            raise UserError("Only a melanocytic diagnosis has an MPATH-Dx class.")
        mpath_1, mpath_2 = complete_classes(entry.mpath_1, entry.mpath_2)
        return replace(entry, name=name, synonyms=tuple(spellings.values()), mpath_1=mpath_1, mpath_2=mpath_2)


def is_class_name(text: str) -> bool:
    """Whether it is a class that states its scheme, such as "MPATH-Dx 1 class III"."""
    numeral = read_numeral(text)
    return bool(numeral and numeral[0])


def _left_open(words: set[str]) -> tuple[str, list[str]]:
    """For a term that spans several classes: what it leaves out, and the diagnoses that it covers."""
    if words & {"melanoma", "mm", "ssm", "lmm", "t1"} and words <= _MELANOMA | _INVASIVE:
        # Lentigo maligna is in situ, and lentigo maligna melanoma is not.
        invasive = words & _INVASIVE or "maligna" in words
        return "does not give the stage", [
            *([] if invasive else [starting.IN_SITU]),
            starting.T1A,
            starting.T1B,
        ]
    if words == {"mmd"}:
        return "covers classes I and II of MPATH-Dx 1", [starting.NEVUS, starting.MILD, starting.MODERATE]
    grades = {"mild": starting.MILD, "moderate": starting.MODERATE, "severe": starting.SEVERE}
    if words & {"dysplastic", "dn"} and words <= {"dysplastic", "dn", "to", "/", *_NEVUS, *grades}:
        stated = [name for grade, name in grades.items() if grade in words]
        if len(stated) != 1 and (stated or words & {"nevus", "dn"}):
            return "does not give one grade of atypia", stated or list(grades.values())
    return "", []
