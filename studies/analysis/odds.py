"""A planned model's odds ratios, or the reason why it has none."""

from dataclasses import dataclass, field
from typing import Literal

from studies.analysis.plan import Model
from studies.statistics.factors import indicators
from studies.statistics.few_groups import allowing_for_few_groups
from studies.statistics.glmm import NoEstimate, fit_glmm
from studies.statistics.multiplicity import holm

# Above this share of readings left out, a result is marked.
MANY_MISSING = 0.2

Status = Literal["ok", "singular", "many_missing", "too_little_data", "no_estimate"]


@dataclass
class Term:
    variable: str
    label: str
    unit: str
    # None is too large for a float.
    odds_ratio: float | None
    low: float | None
    high: float | None
    df: float
    # None where there is too little data to trust it.
    p: float | None
    p_adjusted: float | None = None


@dataclass
class Result:
    name: str
    label: str
    formula: str
    readings: int
    left_out: int
    notes: list[str]
    status: Status = "no_estimate"
    # The variable in question comes first.
    terms: list[Term] = field(default_factory=list)
    re_sd: dict[str, float] = field(default_factory=dict)


def fit_family(models: list[Model]) -> list[Result]:
    """Adjusts for as many tests as there are models with a p-value."""
    results = [fit_model(model) for model in models]
    tested = {each.name: each.terms[0] for each in results if each.terms}
    for name, adjusted in holm({name: term.p for name, term in tested.items() if term.p is not None}).items():
        tested[name].p_adjusted = adjusted
    return results


def fit_model(model: Model) -> Result:
    subject, records = model.variables[0], model.records
    result = Result(subject.name, subject.label, model.formula, len(records), model.left_out, [*model.notes])
    columns: dict[str, list[float]] = {}
    meanings = {}
    for each in model.variables:
        values = [record[each.name] for record in records]
        if not each.levels:
            parts = [(each.label, each.unit, values)]
        else:
            baseline, others = indicators([each.levels[value] for value in values], [*each.levels.values()])
            parts = [
                (f"{each.label}: {level}", f"{level} against {baseline}", column)
                for level, column in others.items()
            ] or [(each.label, "", [0.0] * len(values))]
        for name, unit, column in parts:
            # Two questions may have the same words.
            name += f" ({each.name})" if name in columns else ""
            columns[name], meanings[name] = column, (each, unit)
    groupings = {name: [record[name] for record in records] for name in ("reader", "case")}
    try:
        fit = fit_glmm([record["correct"] for record in records], columns, groupings)
    except NoEstimate as reason:
        result.notes.insert(0, str(reason))
        return result
    for name, effect in allowing_for_few_groups(fit, columns, groupings).items():
        each, unit = meanings[name]
        ratio, low, high = effect.odds_ratios(each.per)
        p = None if fit.too_little_data else effect.p
        result.terms.append(Term(each.name, each.label, unit, ratio, low, high, effect.df, p))
    result.notes[:0], result.re_sd = fit.cautions, fit.re_sd
    if fit.too_little_data:
        result.status = "too_little_data"
    elif model.left_out > MANY_MISSING * (model.left_out + len(records)):
        result.status = "many_missing"
    else:
        result.status = "singular" if fit.singular else "ok"
    return result
