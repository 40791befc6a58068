"""The browser keeps the file and sends it with each change of a choice, so the server stores no copy."""

from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from slides.diagnoses.classes import class_choices, read_class_choice
from slides.sheets.columns import MEANINGS
from slides.sheets.importing import import_sheet, require_may_import
from slides.sheets.report import Choices
from slides.sheets.tables import MAX_BYTES, MAX_ROWS, TOO_BIG
from workspace.access import Action
from workspace.errors import UserError
from workspace.guards import PageRequest, page
from workspace.models import Project

# With the columns, these stay under Django's limit of 1,000 fields in a form.
MOST_QUESTIONS = 300
MOST_CASES = 100


def _choices(form: QueryDict) -> Choices:
    choices = Choices(form.get("scheme", ""), form.get("worksheet", ""), skip_unknown="skip_unknown" in form)
    choices.columns = dict(zip(form.getlist("column"), form.getlist("meaning"), strict=False))
    for text, answer in _answers(form).items():
        action, _, value = answer.partition(":")
        if action == "use":
            choices.diagnoses[text] = value
        elif action == "add":
            choices.add.append(read_class_choice(text, value))
    return choices


def _answers(form: QueryDict) -> dict[str, str]:
    return dict(zip(form.getlist("question"), form.getlist("answer"), strict=False))


@page(Project, GET=Action.CURATE, POST=Action.CURATE)
def import_cases(request: PageRequest, project: Project) -> HttpResponse:
    require_may_import(request.user, project)
    if request.method == "GET":
        limits = {"max_bytes": MAX_BYTES, "max_rows": MAX_ROWS, "too_big": TOO_BIG}
        return render(request, "slides/import_cases.html", limits)
    choices = _choices(request.POST)
    try:
        if not (files := request.FILES.getlist("file")):
            raise UserError("Choose a spreadsheet first.")
        data = files[0].read(MAX_BYTES + 1)
        report = import_sheet(project, data, choices, preview="import" not in request.POST)
    except UserError as error:
        return HttpResponse(str(error), "text/plain; charset=utf-8", status=400)
    answers = _answers(request.POST)
    context: dict[str, Any] = {
        "report": report,
        "choices": choices,
        "meanings": MEANINGS.items(),
        "unused": [column for column in report.columns if not column.meaning],
        "questions": [(each, answers.get(each.text, "")) for each in report.questions[:MOST_QUESTIONS]],
        "obstacles": len(report.obstacles),
        "names": [diagnosis.name for diagnosis in project.diagnoses.all()],
        "kinds": class_choices(),
        "changed": [case for case in report.cases if case.changes][:MOST_CASES],
    }
    return render(request, "slides/_sheet_preview.html", context)
