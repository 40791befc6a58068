"""The slides, cases and patients as they will be after an import. Nothing is written here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from slides.lasting_split import joined_split
from slides.sheets.holdings import CASE_FIELDS, SLIDE_FIELDS, CaseRow, Holdings, Key, PatientRow, SlideRow
from slides.sheets.references import has_class_of
from slides.sheets.regrouping import regroup
from slides.sheets.report import CaseResult, Change
from slides.sheets.statements import Statement, Statements
from workspace.errors import UserError

_SILENCE = Statement()


class Plan:
    def __init__(self, before: Holdings, said: Statements, new_key: Callable[[], Key]) -> None:
        self.before, self.said, self.problems = before, said, said.problems
        self._slides_of: defaultdict[str, list[Key]] = defaultdict(list)
        for key in before.slides:
            self._slides_of[said.case_of(key)].append(key)
        self.case_groups = regroup(
            {key: case.name for key, case in before.cases.items()},
            ((before.slides[key].case, name) for name, keys in self._slides_of.items() for key in keys),
            new_key,
        )
        givers = self.case_groups.givers

        self._case_counts = Counter(case.patient for case in before.cases.values())
        self._taken_codes = {patient.code for patient in before.patients.values()}
        self._taken_codes.update(case.values.get("patient", "") for case in said.cases.values())
        codes = {name: self._patient_code(name) for name in givers}
        self.patient_groups = regroup(
            {key: patient.code for key, patient in before.patients.items()},
            (
                (patient, code)
                for name, code in codes.items()
                for patient in [before.cases[key].patient for key in givers[name]] or [None]
            ),
            new_key,
        )

        self.patients = dict(self._placed_patients(codes))
        self.cases = {
            key: self._case(name, self.patient_groups.keys[codes[name]])
            for name, key in self.case_groups.keys.items()
        }
        self.slides: dict[Key, SlideRow] = {
            key: before.slides[key]._replace(
                **{**statement.values, "case": self.case_groups.keys[said.case_of(key)]}
            )
            for key, statement in said.slides.items()
        }

    def rows_of(self, case: str) -> list[int]:
        return self.said.cases.get(case, _SILENCE).rows

    def _patient_code(self, case: str) -> str:
        if stated := self.said.cases.get(case, _SILENCE).values.get("patient"):
            return str(stated)
        before = self.before
        # A slide that is split off into a case of its own stays with its patient.
        keys = self.case_groups.givers[case] or [before.slides[key].case for key in self._slides_of[case]]
        sources = [(before.cases[key], before.patients[before.cases[key].patient].code) for key in keys]
        # A patient who is only named after their one case was never stated by anyone.
        real = {code for old, code in sources if code != old.name or self._case_counts[old.patient] > 1}
        if len(real) > 1:
            patients = " and ".join(f"“{code}”" for code in sorted(real))
            message = f"The case “{case}” would join slides of the patients {patients}. Give its patient."
            self.problems.add(message, *self.rows_of(case))
        if real:
            return min(real)
        return sources[0][1] if case in self._taken_codes or not self.case_groups.givers[case] else case

    def _placed_patients(self, codes: dict[str, str]) -> Iterator[tuple[Key, PatientRow]]:
        before = self.before
        places: defaultdict[str, dict[str, str]] = defaultdict(dict)
        rows: defaultdict[str, list[int]] = defaultdict(list)
        for case, code in codes.items():
            rows[code] += self.rows_of(case)
            for key in self._slides_of[case]:
                slide = before.slides[key]
                if split := before.patients[before.cases[slide.case].patient].split:
                    places[code][split] = min(slide.name, places[code].get(split, slide.name))
        for code, key in self.patient_groups.keys.items():
            for giver in self.patient_groups.givers[code]:
                if split := before.patients[giver].split:
                    places[code].setdefault(split, before.patients[giver].code)
            try:
                split = joined_split(code, places[code])
            except UserError as refusal:
                split = ""
                self.problems.add(
                    f"{refusal} Leave one of them out of the sheet, or add the slides to a new project "
                    "and import the sheet there before training.",
                    *rows[code],
                )
            yield key, PatientRow(code, split)

    def _case(self, name: str, patient: Key) -> CaseRow:
        stated = self.said.cases.get(name, _SILENCE).values
        olds = [self.before.cases[key] for key in self.case_groups.givers[name]]
        if not stated and len(olds) == 1:
            return CaseRow(name, patient, *olds[0][2:])
        values: dict[str, Any] = {}
        for field in CASE_FIELDS:
            if field in stated:
                values[field] = stated[field]
                continue
            had = {getattr(old, field) for old in olds} - {None, ""}
            if field == "diagnosis" and "class" in stated:
                had = {old for old in had if self._has_class(old, stated["class"])} or {stated["class"]}
            if len(had) > 1:
                both = " and ".join(sorted(f"“{value}”" for value in had))
                message = f"The case “{name}” would join cases with the {field} {both}. Give its {field}."
                self.problems.add(message, *self.rows_of(name))
            if had:
                values[field] = had.pop()
        if {"class", "diagnosis"} <= stated.keys() and not self._has_class(
            stated["diagnosis"], stated["class"]
        ):
            message = f"The case “{name}” is both “{stated['diagnosis']}” and “{stated['class']}”."
            self.problems.add(message, *self.rows_of(name))
        return CaseRow(name, patient, **values)

    def _has_class(self, diagnosis: str, class_name: str) -> bool:
        entry, of_class = map(self.said.references.entry, (diagnosis, class_name))
        return bool(entry and of_class and has_class_of(entry, of_class))

    def moved_slides(self) -> int:
        return sum(
            self.cases[slide.case].name != self.before.cases[self.before.slides[key].case].name
            for key, slide in self.slides.items()
        )

    def results(self) -> Iterator[CaseResult]:
        """The cases that the sheet names, in its order."""
        for name in self.said.cases:
            key = self.case_groups.keys[name]
            case = self.cases[key]
            yield CaseResult(
                name,
                self.patients[case.patient].code,
                *case[2:],
                slides=sorted(self.before.slides[slide].name for slide in self._slides_of[name]),
                changes=list(self._changes(key)),
            )

    def _changes(self, key: Key) -> Iterator[Change]:
        before, case = self.before, self.cases[key]
        olds = [before.cases[giver] for giver in self.case_groups.givers[case.name]]
        code = self.patients[case.patient].code
        codes = {before.patients[old.patient].code: old.name for old in olds}
        if codes.keys() != {code}:
            stated = [old for old, name in codes.items() if old not in (name, code)]
            yield Change("Patient", ", ".join(stated), code)
        for field in CASE_FIELDS:
            new = getattr(case, field)
            had = {getattr(old, field) for old in olds} - {None, ""}
            if new not in (None, "") and had != {new}:
                yield Change(field.capitalize(), ", ".join(sorted(map(str, had - {new}))), str(new))
        slides = sorted((before.slides[key].name, key) for key in self._slides_of[case.name])
        arrivals = [
            name if name.startswith(f"{was}.") else f"{name} (from {was})"
            for name, slide_key in slides
            if (was := before.cases[before.slides[slide_key].case].name) != case.name
        ]
        if arrivals:
            yield Change("Takes in", "", ", ".join(arrivals))
        for _, slide_key in slides:
            old = before.slides[slide_key]
            slide = self.slides.get(slide_key, old)
            for field in SLIDE_FIELDS:
                if getattr(slide, field) != getattr(old, field):
                    yield Change(
                        f"{field.capitalize()} of {old.name}", getattr(old, field), getattr(slide, field)
                    )
