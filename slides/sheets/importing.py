"""Importing a case sheet. The command, the API and the page all call `import_sheet`."""

from django.db import transaction

from slides.blinding import require_sight
from slides.diagnoses.classes import SCHEMES
from slides.sheets import storage
from slides.sheets.holdings import Holdings
from slides.sheets.planning import Plan
from slides.sheets.report import Choices, Report
from slides.sheets.statements import Statements, column_problems, read_columns
from slides.sheets.tables import Table, read_table
from workspace.errors import UserError
from workspace.models import Project, User


def require_may_import(user: User, project: Project) -> None:
    """A preview shows reference diagnoses, and an import changes them."""
    problem = "Submit your independent readings before you import a spreadsheet, or ask a colleague to."
    require_sight(user, problem, project=project)


def import_sheet(
    project: Project, data: bytes, choices: Choices | None = None, *, preview: bool = False
) -> Report:
    """Import all of the sheet, or nothing if the report has obstacles or this is a preview."""
    choices = choices or Choices()
    if choices.scheme and choices.scheme not in SCHEMES:
        raise UserError("The scheme must be 1 or 2.")
    table = read_table(data, choices.worksheet)
    report, plan = _examine(project, table, choices, storage.read_holdings(project))
    if preview or not plan:
        return report
    # The plan was made without the write lock, so it is made again if the project has changed since.
    with transaction.atomic():
        Project.objects.select_for_update().get(pk=project.pk)
        holdings = storage.read_holdings(project)
        storage.find_clashes(project, plan)
        if holdings != plan.before or plan.problems:
            report, plan = _examine(project, table, choices, holdings)
        if plan:
            storage.write(project, plan, report.new_diagnoses)
            report.imported = True
    return report


def _examine(
    project: Project, table: Table, choices: Choices, holdings: Holdings
) -> tuple[Report, Plan | None]:
    """There is a plan only if nothing stands in its way."""
    columns = read_columns(table, choices)
    report = Report(
        rows=len(table.rows),
        worksheet=table.worksheet,
        worksheets=table.worksheets,
        columns=[column for column in columns if column.heading or column.example],
        problems=list(column_problems(columns, choices.scheme).values()),
    )
    if report.problems:
        return report, None
    said = Statements(table, columns, holdings, choices)
    plan = Plan(holdings, said, storage.new_key)
    storage.find_clashes(project, plan)
    if not said.cases and not said.problems:
        example = f", such as “{next(iter(said.not_found))}”," if said.not_found else ""
        said.problems.add(f"No slide or case in the sheet{example} is in this project. Add the slides first.")

    report.uses_scheme = said.references.uses_scheme
    report.questions = list(said.references.questions.values())
    report.problems = list(said.problems.values())
    report.notes = list(said.notes.values())
    report.not_found = list(said.not_found.values())
    report.cases = list(plan.results())
    report.changed_cases = sum(bool(case.changes) for case in report.cases)
    report.moved_slides = plan.moved_slides()
    wanted = {case.diagnosis for case in report.cases} | set(said.references.synonyms.values())
    report.new_diagnoses = [name for name in said.references.added if name in wanted]
    report.new_synonyms = said.references.synonyms
    return report, None if report.obstacles else plan
