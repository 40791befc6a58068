"""Which models a study gets. The page fits them, and the exported R script fits the same."""

from collections.abc import Collection
from dataclasses import dataclass

from studies.analysis.variables import (
    ARM,
    MEASURES,
    ROI_TIME,
    STRICT_ROI_TIME,
    USUAL_COVARIATES,
    Record,
    StudyData,
    Variable,
    covariates,
)
from workspace.errors import UserError


@dataclass
class Model:
    # The variable in question, and then the covariates that vary.
    variables: list[Variable]
    # The readings that have all of the values.
    records: list[Record]
    left_out: int
    notes: list[str]

    @property
    def formula(self) -> str:
        return f"correct ~ {' + '.join(each.name for each in self.variables)} + (1 | reader) + (1 | case)"


@dataclass
class Plan:
    offered: list[Variable]
    chosen: list[Variable]
    strict_roi: bool
    viewing: list[Model]
    aid: Model | None


def make_plan(data: StudyData, names: Collection[str] | None = None, strict_roi: bool = False) -> Plan:
    offered = covariates(data.order, data.questions)
    names = USUAL_COVARIATES if names is None else names
    if unknown := sorted(set(names) - {each.name for each in offered}):
        known = ", ".join(each.name for each in offered)
        raise UserError(f"This study has no covariate “{unknown[0][:40]}”. Choose from: {known}.")
    chosen = [each for each in offered if each.name in names]
    measures = [STRICT_ROI_TIME if strict_roi and each is ROI_TIME else each for each in MEASURES]
    first = data.first_unaided
    viewing = [_model(first, each, [other for other in chosen if other is not each]) for each in measures]
    aid = None
    if any(each["arm"] == "aided" for each in data.records):
        rounds = {number: str(number) for number in sorted({each["round"] for each in data.records})}
        aid = _model(data.records, ARM, [Variable("round", "Round", levels=rounds)])
    return Plan(offered, chosen, strict_roi, viewing, aid)


def _model(records: list[Record], subject: Variable, others: list[Variable]) -> Model:
    complete, lacking = records, []
    for each in (Variable("correct", "an answer or a reference"), subject, *others):
        before = len(complete)
        if each.levels:
            complete = [record for record in complete if record[each.name] in each.levels]
        else:
            complete = [record for record in complete if record[each.name] is not None]
        if lost := before - len(complete):
            lacking.append(f"{lost:,} without {each.label if each.name == 'correct' else f'“{each.label}”'}")
    left_out, notes = len(records) - len(complete), []
    if left_out:
        notes.append(
            f"Missing values leave out {left_out:,} of {len(records):,} readings: {', '.join(lacking)}."
            + (" The result may not hold for those." if complete else "")
        )
    constant = [each for each in others if len({record[each.name] for record in complete}) == 1]
    notes += [f"“{each.label}” is the same in all these readings, so it is left out." for each in constant]
    return Model([subject, *(each for each in others if each not in constant)], complete, left_out, notes)
