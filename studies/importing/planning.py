"""The rows that a sheet of readings becomes. Nothing is saved here."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from django.utils import timezone

from slides.diagnoses.editing import entries_of
from slides.models import Case
from slides.sort_keys import sort_key
from studies.importing.answers import Key, Sheet, code_of
from studies.importing.judging import Judge, evident_scheme
from studies.models import Participant, Reading, Study, StudyCase
from studies.schemes import Scheme
from workspace.errors import UserError
from workspace.models import Project

MOST_NAMED = 5
MAX_SETS = 1000


@dataclass
class Plan:
    study: Study
    readers: dict[str, Participant]
    cases: dict[str, StudyCase]
    readings: dict[Key, Reading]


def some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:MOST_NAMED]) + (" and others" if len(listed) > MOST_NAMED else "")


def cases_named(project: Project, sheet: Sheet) -> dict[str, Case]:
    """The project's cases that the sheet names. An export has pseudonyms, which name none."""
    if "simulated" in sheet.columns:
        return {}
    found: dict[str, Case] = {}
    for case in project.cases.select_related("diagnosis").iterator():
        code = code_of(case.name)
        if code in sheet.cases and (code not in found or case.name == sheet.cases[code]["name"]):
            found[code] = case
    return found


def plan(study: Study, sheet: Sheet, known: Mapping[str, Case], scheme: str) -> Plan:
    now, rows = timezone.now(), sheet.readings.values()
    for code, case in known.items():
        if case.diagnosis and not sheet.cases[code].keys() & {"reference", "reference_category"}:
            sheet.cases[code]["reference"] = case.diagnosis.name
    references = {
        code: _judged(each, "reference_category", "reference") for code, each in sheet.cases.items()
    }
    if not any(references.values()):
        raise UserError(
            "No case has a reference diagnosis, here or in the project. Add a column “reference”."
        )
    texts = {*references.values(), *(_judged(row, "category", "diagnosis") for row in rows)} - {""}
    study.scheme = scheme or evident_scheme(texts)
    judge = Judge(Scheme(study.scheme), entries_of(study.project.diagnoses.all()))
    study.origin = (
        Study.Origin.SIMULATED if any(row.get("simulated") for row in rows) else Study.Origin.IMPORTED
    )
    if any(row.get("arm") for row in rows):
        study.design = Study.Design.AIDED
    elif any(round_ == 2 for *_, round_ in sheet.readings):
        study.design = Study.Design.REPEAT
    study.opened_at = study.closed_at = now
    sets = _sets(sheet)
    study.set_count = max(sets.values())
    shared: dict[str, Any] = {"project": study.project, "study": study}

    cases = {
        code: StudyCase(
            **shared,
            case=known.get(code),
            number=number,
            code=sheet.cases[code]["name"],
            set_number=sets[code],
            reference=sheet.cases[code].get("reference", references[code]),
            category=judge.reference(references[code]),
        )
        for code, number in _numbers(sheet.cases, "c").items()
    }
    first_sets = {reader: sets[case] for reader, case, _ in reversed(sheet.readings)}
    readers = {
        code: Participant(
            **shared,
            number=number,
            code=sheet.readers[code]["name"],
            set_number=first_sets[code],
            **{name: value for name, value in sheet.readers[code].items() if name != "name"},
        )
        for code, number in _numbers(sheet.readers, "r").items()
    }
    readings, seen = {}, Counter[tuple[str, int]]()
    for (reader, code, round_), row in sheet.readings.items():
        seen[reader, round_] += 1
        readings[reader, code, round_] = reading = Reading(
            **shared,
            participant=readers[reader],
            study_case=cases[code],
            round=round_,
            position=row.get("position", seen[reader, round_]),
            aided=row.get("arm", False),
            submitted_at=now,
            diagnosis=_judged(row, "diagnosis", "category"),
            category=judge.category(_judged(row, "category", "diagnosis")),
            confidence=row.get("confidence"),
        )
        _require_same_verdict(row, reading.category, cases[code].category)
    if judge.unlisted:
        sheet.notes.append(f"Not on the diagnosis list, and compared as written: {some(judge.unlisted)}.")
    if lacking := [case.code for case in cases.values() if not case.category]:
        sheet.notes.append(f"Not judged, since their reference is missing or has no class: {some(lacking)}.")
    return Plan(study, readers, cases, readings)


def _judged(values: Mapping[str, Any], first: str, second: str) -> str:
    return str(values.get(first, values.get(second, "")))


def _require_same_verdict(row: Mapping[str, Any], given: str, reference: str) -> None:
    if given and reference and row.get("correct", given == reference) != (given == reference):
        raise UserError(
            f"Row {row['row']} calls the reading {'correct' if row['correct'] else 'wrong'}, "
            f"but it is “{given}” against a reference of “{reference}”. "
            "Choose the scheme that the study used, or remove that column."
        )


def _numbers(codes: Iterable[str], letter: str) -> dict[str, int]:
    """In the order of their names. Pseudonyms such as R07 keep their numbers."""
    ordered = sorted(codes, key=sort_key)
    kept = {code: int(code[1:]) for code in ordered if re.fullmatch(rf"{letter}\d{{1,6}}", code)}
    return (
        kept if len(set(kept.values())) == len(ordered) else {code: at for at, code in enumerate(ordered, 1)}
    )


def _sets(sheet: Sheet) -> dict[str, int]:
    """Each case's set: as the sheet says, or else the groups of cases that share readers."""
    labels = [code_of(case.get("set", "")) for case in sheet.cases.values()]
    if not all(labels):
        places = {code: at for at, code in enumerate(sheet.cases)}
        firsts = {reader: places[case] for reader, case, _ in sheet.readings}
        links = np.array([(firsts[reader], places[case]) for reader, case, _ in sheet.readings])
        graph = scipy.sparse.coo_array(
            (np.ones(len(links)), tuple(links.T)), shape=(len(places), len(places))
        )
        labels = list(map(str, scipy.sparse.csgraph.connected_components(graph, directed=False)[1]))
    numbers = {label: at for at, label in enumerate(sorted(set(labels), key=sort_key), 1)}
    if len(numbers) > MAX_SETS:
        raise UserError(f"The cases fall into more than {MAX_SETS:,} sets. Check the readers and cases.")
    return {code: numbers[label] for code, label in zip(sheet.cases, labels, strict=True)}
