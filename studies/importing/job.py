import shutil
from typing import Any

from annotations.transfers import folder_of
from studies.models import Study
from workspace.jobs import Queue, Run, job


@job("studies.import", Queue.LONG)
def import_uploaded_study(run: Run, upload: str, title: str, choices: dict[str, Any]) -> dict[str, Any]:
    """`upload` names the folder of uploads, and becomes the study's id."""
    from studies.importing.storing import Choices, import_study

    if Study.objects.filter(pk=upload).exists():
        return {"study": upload, "title": title}
    study = Study(pk=upload, project=run.job.project, owner=run.job.user, title=title)
    try:
        paths = sorted(folder_of(upload).glob("*/*"))
        return import_study(study, paths, Choices(**choices), run.progress, run.publishing)
    finally:
        shutil.rmtree(folder_of(upload), ignore_errors=True)
