"""A row's reference diagnosis, from its diagnosis and class cells and the user's answers."""

from dataclasses import dataclass

from slides.diagnoses.classes import SCHEMES, Entry, complete_classes, read_numeral
from slides.diagnoses.matching import MAX_NAME, MAX_SYNONYMS, Match, Matcher
from slides.diagnoses.wording import words_of
from slides.sheets.report import Choices, Question
from workspace.errors import UserError

# The scheme that each of these columns states by itself.
COLUMNS = {"diagnosis": "", "class": "", "class_1": "1", "class_2": "2"}
Cells = tuple[tuple[str, str], ...]
"""The meaning and text of each of those cells that is filled."""


@dataclass
class Reference:
    entry: Entry | None = None
    # The row gives a class and no name, so a case keeps any diagnosis of that class.
    class_only: bool = False
    question: Question | None = None
    problem: str = ""


class References:
    def __init__(self, entries: list[Entry], choices: Choices) -> None:
        self._choices = choices
        self._listed = self._matcher = Matcher(entries)
        self.added: dict[str, Entry] = {}
        for entry in choices.add:
            if not self._matcher.named(entry.name):
                checked = self._matcher.checked(entry)
                self.added[checked.name] = checked
                self._matcher = Matcher([*entries, *self.added.values()])
        self._answers = {words_of(text): self._chosen(name) for text, name in choices.diagnoses.items()}
        self.questions: dict[tuple[str, ...], Question] = {}
        self.synonyms: dict[str, str] = {}
        self.uses_scheme = False
        self._seen: dict[Cells, Reference] = {}

    def _chosen(self, name: str) -> Entry | None:
        entry = self._matcher.named(name) if name else None
        if name and not entry:
            raise UserError(f"“{name}” is not on the diagnosis list.")
        return entry

    def entry(self, name: str) -> Entry | None:
        return self.added.get(name) or self._matcher.named(name)

    def read(self, cells: Cells) -> Reference:
        if cells not in self._seen:
            try:
                self._seen[cells] = self._read(cells)
            except UserError as error:
                self._seen[cells] = Reference(problem=str(error))
        return self._seen[cells]

    def _read(self, cells: Cells) -> Reference:
        classes: dict[str, str] = {}
        texts = []
        for meaning, text in cells:
            if numeral := read_numeral(text):
                scheme = self._scheme(text, numeral[0] or COLUMNS[meaning])
                if classes.setdefault(scheme, numeral[1]) != numeral[1]:
                    raise UserError(f"The classes {classes[scheme]} and {numeral[1]} disagree.")
            else:
                texts.append(text)
        pair = complete_classes(classes.get("1", ""), classes.get("2", ""))
        if not texts:
            return Reference(self._of_class(classes, pair), class_only=True)

        # Words in a class column, such as "MIS" or "pT1b", narrow the diagnosis as a numeral does.
        text, *others = texts
        named = [(other, self._matcher.match(other)) for other in others]
        reference = self._settle(text, pair, [match for _, match in named])
        if not (entry := reference.entry):
            return reference
        for other, match in named:
            if not (match.entry or match.candidates):
                raise UserError(
                    f"The class “{other[:40]}” is not understood. Correct it, or leave its column out."
                )
            if entry.melanocytic and not any(_classes(entry)) and match.entry and match.entry.mpath_1:
                classes.setdefault("1", match.entry.mpath_1)
                pair = complete_classes(match.entry.mpath_1, pair[1])
                agrees = classes["1"] == match.entry.mpath_1
            else:
                agrees = _shares_class(entry, match)
            if not agrees:
                raise UserError(f"“{text[:80]}” does not agree with the class “{other}”.")
        if not _allows(entry, pair):
            raise UserError(f"“{text[:80]}” does not agree with {_class_name(classes)}.")
        both = complete_classes(entry.mpath_1 or pair[0], entry.mpath_2 or pair[1])
        if both != (entry.mpath_1, entry.mpath_2):
            # The pathologist has settled what the name leaves open, as for moderate atypia in 2.0.
            news = {scheme: numeral for scheme, numeral in classes.items() if not entry.class_in(scheme)}
            reference.entry = self._ensure(
                f"{entry.name[: MAX_NAME - 50]} ({_class_name(news or classes)})", both
            )
        return reference

    def _scheme(self, text: str, stated: str) -> str:
        chosen = self._choices.scheme
        self.uses_scheme |= not stated
        if not (stated or chosen):
            raise UserError(
                f"The class “{text}” has no stated scheme. Say whether it is MPATH-Dx 1 or MPATH-Dx 2.0."
            )
        return stated or chosen

    def _settle(self, text: str, pair: tuple[str, str], classes: list[Match]) -> Reference:
        match = self._listed.match(text)
        narrowed = [
            e for e in match.candidates if _allows(e, pair) and all(_shares_class(e, c) for c in classes)
        ]
        if match.entry or (len(narrowed) == 1 and (any(pair) or classes)):
            return Reference(match.entry or narrowed[0])
        words = words_of(text)
        added = self._matcher.named(text)
        entry = added or self._answers.get(words)
        if words not in self.questions:
            answered = bool(entry) or words in self._answers or self._choices.skip_unknown
            candidates = [candidate.name for candidate in match.candidates]
            self.questions[words] = Question(text, match.reason, candidates, match.is_name, answered)
            if entry and not added and match.is_name and len(entry.synonyms) < MAX_SYNONYMS:
                self.synonyms[text] = entry.name
        return Reference(entry, question=self.questions[words])

    def _of_class(self, classes: dict[str, str], pair: tuple[str, str]) -> Entry:
        """The one diagnosis that the class can be. Otherwise the class stands for itself."""
        fitting = [entry for entry in self._listed.entries if any(_classes(entry)) and _allows(entry, pair)]
        if len(fitting) == 1 and _classes(fitting[0]) == pair:
            return fitting[0]
        return self._ensure(_class_name(classes), pair)

    def _ensure(self, name: str, pair: tuple[str, str]) -> Entry:
        entry = self._matcher.named(name) or self.added.setdefault(name, Entry(name, (), True, *pair))
        if _classes(entry) != pair:
            raise UserError(f"“{name}” has another class on the diagnosis list. Correct it there.")
        return entry


def has_class_of(entry: Entry, class_entry: Entry) -> bool:
    return all(class_entry.class_in(scheme) in ("", entry.class_in(scheme)) for scheme in SCHEMES)


def _classes(entry: Entry) -> tuple[str, str]:
    return entry.mpath_1, entry.mpath_2


def _class_name(classes: dict[str, str]) -> str:
    return ", ".join(f"{SCHEMES[scheme]} class {numeral}" for scheme, numeral in sorted(classes.items()))


def _allows(entry: Entry, pair: tuple[str, str]) -> bool:
    if not any(pair):
        return True
    if not entry.melanocytic or any(a and b and a != b for a, b in zip(_classes(entry), pair, strict=True)):
        return False
    try:
        complete_classes(entry.mpath_1 or pair[0], entry.mpath_2 or pair[1])
    except UserError:
        return False
    return True


def _shares_class(entry: Entry, match: Match) -> bool:
    others = [match.entry] if match.entry else match.candidates
    return any(entry == other or (entry.mpath_1 and entry.mpath_1 == other.mpath_1) for other in others)
