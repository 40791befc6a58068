"""Reads a project's rows, and writes a plan.

Keys stay as the database holds them and each change is one `executemany`: at 50,000 rows, model
instances and `bulk_update` would hold the write lock many times as long.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from django.db import connection
from django.db.models import Model, QuerySet

from slides.blinding import cases_being_read
from slides.diagnoses.editing import entries_of
from slides.models import Case, Diagnosis, Patient, Slide
from slides.relations import keys_to, unique_with
from slides.sheets.holdings import SLIDE_FIELDS, CaseRow, Holdings, Key, PatientRow, SlideRow
from slides.sheets.planning import Plan
from slides.sort_keys import sort_key
from workspace.models import Project

_quoted = connection.ops.quote_name


def new_key() -> Key:
    return Case._meta.pk.get_db_prep_value(uuid4(), connection)


def _select(rows: QuerySet[Any], *fields: str) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(*rows.order_by().values_list(*fields).query.sql_with_params())
        return list(cursor.fetchall())


def _execute(sql: str, rows: Iterable[Sequence[Any]]) -> None:
    if listed := list(rows):
        with connection.cursor() as cursor:
            cursor.executemany(sql, listed)


def _update(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], by: str = "id"
) -> None:
    """Each row has the columns' values, and last the value of `by`."""
    settings = ", ".join(f"{_quoted(column)} = %s" for column in columns)
    _execute(f"UPDATE {_quoted(model._meta.db_table)} SET {settings} WHERE {_quoted(by)} = %s", rows)


def read_holdings(project: Project) -> Holdings:
    # In this order, a slide that is added meanwhile is never read without its case and patient.
    slides = _select(project.slides.all(), "pk", *SlideRow._fields)
    cases = _select(project.cases.all(), "pk", "name", "patient", "diagnosis__name", *CaseRow._fields[3:])
    patients = _select(project.patients.all(), "pk", *PatientRow._fields)
    return Holdings(
        {row[0]: SlideRow._make(row[1:]) for row in slides},
        {row[0]: CaseRow._make(row[1:]) for row in cases},
        {row[0]: PatientRow._make(row[1:]) for row in patients},
        entries_of(project.diagnoses.all()),
    )


def find_clashes(project: Project, plan: Plan) -> None:
    """Cases cannot be joined if both hold something that a case has once, such as a place in a course."""
    _find_slides_being_read(project, plan)
    heirs = plan.case_groups.heirs
    for key in keys_to(Case) if heirs else []:
        for others, condition in unique_with(key):
            rows = key.model._base_manager.filter(condition, **{f"{key.name}__project": project})
            seen = set()
            for case, *rest in _select(rows, key.name, *others):
                place = (heirs.get(case, case), *rest)
                if place in seen and None not in rest:
                    name = plan.cases[place[0]].name
                    within = f" in the same {' and '.join(others)}" if others else ""
                    plan.problems.add(
                        f"The case “{name}” would join cases that each have their own "
                        f"{key.model._meta.verbose_name}{within}, and one would be lost. "
                        "Give these slides separate cases of the same patient.",
                        *plan.rows_of(name),
                    )
                seen.add(place)


def _find_slides_being_read(project: Project, plan: Plan) -> None:
    """Blinding goes by the case, so a slide that left its case would be seen with everyone's work."""
    read = {key for ids in cases_being_read for (key,) in _select(project.cases.filter(pk__in=ids()), "pk")}
    for key, slide in plan.slides.items():
        was = plan.before.slides[key].case
        if was in read and slide.case != was:
            plan.problems.add(
                f"The case “{plan.before.cases[was].name}” is being read independently, so its slides cannot "
                "move to another case. Leave them out of the sheet until it has its consensus.",
                *plan.said.slides[key].rows,
            )


def write(project: Project, plan: Plan, new_diagnoses: Iterable[str]) -> None:
    before, references = plan.before, plan.said.references
    if connection.vendor == "sqlite":
        # Its default of 2 MB cannot hold a large project's indexes, which doubles the time under the lock.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size = -131072")
    Diagnosis.objects.bulk_create(
        Diagnosis(project=project, **asdict(references.added[name])) for name in new_diagnoses
    )
    taught = list(project.diagnoses.filter(name__in=references.synonyms.values()))
    for row in taught:
        row.synonyms += [text for text, name in references.synonyms.items() if name == row.name]
    Diagnosis.objects.bulk_update(taught, ["synonyms"])
    diagnoses = dict(_select(project.diagnoses.all(), "name", "pk"))

    def case_values(case: CaseRow) -> tuple[Any, ...]:
        return case.name, case.patient, case.diagnosis and diagnoses[case.diagnosis], *case[3:]

    case_columns = ["name", "patient_id", "diagnosis_id", *CaseRow._fields[3:]]
    _replace(project, Patient, PatientRow._fields, before.patients, plan.patients, tuple)
    _replace(project, Case, case_columns, before.cases, plan.cases, case_values)
    # Setting a column rewrites its indexes even to the same value, so each is set only where it differs.
    # Most indexes hold the case, and going in its order keeps their pages at hand.
    slides = sorted(plan.slides.items(), key=lambda item: before.slides[item[0]].case)
    for at, column in enumerate(["case_id", *SLIDE_FIELDS], SlideRow._fields.index("case")):
        _update(Slide, [column], ((new[at], key) for key, new in slides if new[at] != before.slides[key][at]))
    _retire(Case, plan.case_groups.heirs, already_moved=Slide)
    _retire(Patient, plan.patient_groups.heirs, already_moved=Case)


def _replace(
    project: Project,
    model: type[Model],
    columns: Sequence[str],
    before: dict[Key, Any],
    after: dict[Key, Any],
    values: Any,
) -> None:
    """The first column is a name that is unique in the project."""
    owners = {row[0]: key for key, row in after.items()}
    # A name that passes to another row must first be free.
    _update(model, columns[:1], ((str(k), k) for k, row in before.items() if owners.get(row[0], k) != k))
    changed = [(key, row) for key, row in sorted(after.items()) if before.get(key, row) != row]
    _update(model, [*columns, "sort_key"], ((*values(row), sort_key(row[0]), key) for key, row in changed))
    model._base_manager.bulk_create(
        model(pk=key, project=project, **dict(zip(columns, values(row), strict=True)))
        for key, row in after.items()
        if key not in before
    )


def _retire(model: type[Model], heirs: dict[Key, Key], already_moved: type[Model]) -> None:
    gone = sorted(heirs)
    for key in keys_to(model) if gone else []:
        if key.model is not already_moved and key.model._base_manager.exists():
            _update(key.model, [key.column], ((heirs[old], old) for old in gone), by=key.column)
    _execute(f"DELETE FROM {_quoted(model._meta.db_table)} WHERE id = %s", ((old,) for old in gone))
