import csv
import gzip
import zlib
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.importing.files import Source
from studies.statistics.glmm import fit_glmm
from studies.statistics.model_file import read_model_columns
from workspace.commands import HomeCommand
from workspace.errors import UserError


def _names(typed: str) -> list[str]:
    return [name.strip() for name in typed.split(",") if name.strip()]


class Command(HomeCommand):
    help = "Fit a logistic mixed model with random intercepts to a CSV, csv.gz or xlsx file."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--outcome", required=True, help="a column of 1 and 0, or yes and no")
        parser.add_argument("--fixed", type=_names, default=[], metavar="A,B", help="the predictors")
        parser.add_argument("--random", type=_names, required=True, metavar="R,C", help="the groupings")

    def run(self, **options: Any) -> Any:
        path = options["file"]
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        try:
            source = Source(path.name, path.stat().st_size, lambda: opener(path, "rb"))
            columns = read_model_columns(source, options["outcome"], options["fixed"], options["random"])
        except csv.Error:
            raise UserError(f"{path} opens a quotation mark and does not close it.") from None
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
        result = fit_glmm(columns.outcome, columns.fixed, columns.random).as_json()
        return result | {"messages": columns.notes + result["messages"]}

    def describe(self, result: Any) -> str:
        width = max(map(len, result["beta"]))
        headings = {"beta": "Log odds", "se": "SE", "odds_ratio": "Odds ratio"}
        headings |= {"or_ci95_low": "95% from", "or_ci95_high": "to", "p": "p"}
        lines = [" " * width + "".join(f"{heading:>12}" for heading in headings.values())]
        for name in result["beta"]:
            values = (result[key][name] for key in headings)
            lines.append(
                name.ljust(width) + "".join(f"{float('inf') if v is None else v:12.4g}" for v in values)
            )
        lines += ["", "An odds ratio is for a rise of 1 in the column's own unit."]
        lines.append(f"{result['n']:,} rows, log-likelihood {result['loglik']:.2f}")
        lines += [
            f"{name}: {result['n_levels'][name]:,} levels, SD {sd:.3f}"
            for name, sd in result["re_sd"].items()
        ]
        return "\n".join(lines + result["messages"])
