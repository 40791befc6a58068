"""An R script that fits a plan's models to the exported readings. No text of a user's enters it."""

import json

from studies.analysis.odds import Result
from studies.analysis.plan import Model, Plan

_START = """\
# Refits this study's mixed models with lme4, and writes their odds ratios to refitted.csv.
# Run it in the unpacked folder: Rscript refit.R
library(lme4)

readings <- read.csv("readings.csv", na.strings = "", encoding = "UTF-8", check.names = FALSE)
names(readings)[1] <- "reading" # Some locales keep the mark that tells Excel the encoding.
if (any(readings$simulated == 1)) message("These readers are simulated.")
first_unaided <- subset(readings, round == 1 & arm == "unaided")
# With the default tolerances, standard errors are about 1% off.
control <- glmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9), tolPwrss = 1e-13)

# summary() takes the variation between readers and cases as known, so its intervals are too narrow. Each
# term is widened, and given Student's t, by the share of its variance that lies between them.
few_groups <- function(fit) {
  terms <- getME(fit, "X")[, -1, drop = FALSE]
  widening <- 1
  inverse_df <- 0
  for (group in getME(fit, "flist")) {
    shares <- apply(terms, 2, function(x) var(ave(x, group)) / var(x))
    spent <- 1 + sum(shares)
    left <- max(1, nlevels(group) - spent)
    widening <- widening + shares * spent / left
    inverse_df <- inverse_df + shares^2 / left
  }
  list(se = coef(summary(fit))[-1, 2] * sqrt(widening), df = 1 / pmax(inverse_df, 1 / nobs(fit)))
}

# `per` gives the rise that each number's odds ratio is for, and `choices` the levels of each factor.
refit <- function(formula, data, per, choices) {
  for (name in names(choices)) data[[name]] <- factor(data[[name]], levels = choices[[name]])
  data <- droplevels(data[complete.cases(data[all.vars(formula)]), ])
  # Standardising helps the optimiser, and is undone below.
  units <- vapply(names(per), function(name) per[[name]] / sd(data[[name]]), 0)
  for (name in names(per)) data[[name]] <- as.vector(scale(data[[name]]))
  fit <- glmer(formula, data, binomial, control = control)
  table <- coef(summary(fit))[-1, , drop = FALSE]
  unit <- ifelse(rownames(table) %in% names(per), units[rownames(table)], 1)
  beta <- table[, 1] * unit
  allowed <- few_groups(fit)
  reach <- qt(0.975, allowed$df) * allowed$se * unit
  data.frame(
    model = all.vars(formula)[2], term = rownames(table), readings = nobs(fit), odds_ratio = exp(beta),
    low = exp(beta - reach), high = exp(beta + reach), df = allowed$df,
    p = 2 * pt(-abs(table[, 1] / allowed$se), allowed$df), p_adjusted = NA, p_wald = table[, 4],
    singular = isSingular(fit), row.names = NULL
  )
}

results <- NULL
"""


def r_script(plan: Plan, viewing: list[Result], aid: Result | None) -> str:
    lines = [_START]
    lines += [
        _call(model, result, "first_unaided") for model, result in zip(plan.viewing, viewing, strict=True)
    ]
    if tested := [each.name for each in viewing if each.terms and each.terms[0].p is not None]:
        lines += [
            f"\ntested <- results$term == results$model & results$model %in% {_vector(tested)}",
            'results$p_adjusted[tested] <- p.adjust(results$p[tested], "holm")\n',
        ]
    if plan.aid and aid:
        lines.append(_call(plan.aid, aid, "readings"))
    lines += [
        "\nprint(results, digits = 3)",
        'write.csv(results, "refitted.csv", row.names = FALSE, na = "")\n',
    ]
    return "\n".join(lines)


def _vector(values: object) -> str:
    return f"c({json.dumps(values)[1:-1]})"


def _call(model: Model, result: Result, rows: str) -> str:
    if result.status == "no_estimate":
        return f"# No estimate, for the reason in models.csv: {model.formula}"
    per = ", ".join(f"{each.name} = {each.per}" for each in model.variables if not each.levels)
    choices = ", ".join(f"{each.name} = {_vector([*each.levels])}" for each in model.variables if each.levels)
    warning = "# Too little data: do not trust this interval or p-value.\n"
    return (
        (warning if result.status == "too_little_data" else "") + "results <- rbind(results, refit(\n"
        f"  {model.formula},\n  {rows}, per = list({per}), choices = list({choices})\n))"
    )
