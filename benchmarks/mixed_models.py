"""The mixed model beside lme4's `glmer`, and the coverage of its intervals. All data are simulated.

It needs Rscript with lme4 (Debian's r-cran-lme4). Both sides are timed in CPU seconds, on one thread, from
columns in memory to standard errors. `glmer` has its defaults, which stop sooner than this fitter does.
"""

import io
import shutil
import statistics
import subprocess
import time

import numpy as np

from studies.statistics.few_groups import allowing_for_few_groups
from studies.statistics.glmm import fit_glmm
from tests.studies.planted import PLANTED, covers, planted_study

DESIGNS = {
    "32 readers, 180 cases": (32, 180, 5, 1_073),
    "320 readers, 180 cases": (320, 180, 5, 10_730),
    "32 readers who all read 36 cases": (32, 36, 1, 1_073),
}
REPEATS = 3
TARGET_RATIO = 10
STUDIES = 2_000
COVERAGE = (0.93, 0.97)
GLMER = f"""
suppressMessages(library(lme4))
data <- read.csv(file("stdin"))
formula <- correct ~ measure + years + certified + (1 | reader) + (1 | case)
for (run in 0:{REPEATS}) {{
  took <- system.time(table <- coef(summary(glmer(formula, data, binomial))))
  if (run > 0) cat(took[[1]] + took[[2]], table["measure", 1], "\\n")
}}
"""


def time_glmer(outcome, fixed, random) -> tuple[float, float]:
    columns, text = {"correct": outcome, **fixed, **random}, io.StringIO()
    np.savetxt(
        text, np.column_stack([*columns.values()]), delimiter=",", header=",".join(columns), comments=""
    )
    command = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "Rscript", "-e", GLMER]
    printed = subprocess.check_output(command, input=text.getvalue(), text=True)
    return tuple(np.median(np.loadtxt(io.StringIO(printed)), axis=0))


def time_ours(*study):
    times = []
    for _ in range(1 + REPEATS):
        start = time.process_time()
        fit = fit_glmm(*study)
        times.append(time.process_time() - start)
    return statistics.median(times[1:]), fit.effects["measure"]


def compare_speed() -> bool:
    if not shutil.which("Rscript"):
        print("Rscript is missing, so the speed was not compared. Install r-cran-lme4.")
        return False
    print("| Design | Readings | glmer, ms | skinapp, ms | Ratio | Estimates apart, in SE |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    met = True
    for name, design in DESIGNS.items():
        study = planted_study(1, *design)
        (theirs, beta), (ours, effect) = time_glmer(*study), time_ours(*study)
        apart = abs(beta - effect.beta) / effect.se
        print(
            f"| {name} | {design[3]:,} | {1000 * theirs:.0f} | {1000 * ours:.1f} | {theirs / ours:.0f}x "
            f"| {apart:.3f} |"
        )
        met &= theirs / ours >= TARGET_RATIO and apart < 0.05
    print(f"\nTarget, the same estimates {TARGET_RATIO} times as fast: {'met' if met else 'missed'}.\n")
    return met


def check_coverage() -> bool:
    wald, shown = [], []
    for seed in range(STUDIES):
        study = planted_study(seed, readings=1_073, aided=True)
        fit = fit_glmm(*study)
        wald.append(fit.effects)
        shown.append(allowing_for_few_groups(fit, *study[1:]))
    print(f"Over {STUDIES:,} studies of 1,073 readings by 32 readers:\n")
    print("| Term | Planted | Mean estimate | Wald intervals cover | The results page's cover |")
    print("| --- | ---: | ---: | ---: | ---: |")
    met = True
    for term, truth in PLANTED.items():
        plain, covered = (np.mean([covers(each[term], truth) for each in fits]) for fits in (wald, shown))
        mean = np.mean([each[term].beta for each in shown])
        print(f"| {term} | {truth} | {mean:.3f} | {plain:.1%} | {covered:.1%} |")
        met &= COVERAGE[0] <= covered <= COVERAGE[1]
    print(f"\nTarget, {COVERAGE[0]:.0%} to {COVERAGE[1]:.0%} for every term: {'met' if met else 'missed'}.")
    return met


def main() -> bool:
    return all([compare_speed(), check_coverage()])
