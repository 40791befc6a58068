"""A finished study of simulated readers. The demo has few slides, so its cases show them in turn."""

from studies.models import Study
from studies.simulating import simulate
from workspace.jobs import Run

TITLE = "Viewing behaviour and accuracy"


def add_finished_study(run: Run) -> None:
    project = run.job.project
    with run.publishing():
        if not project.studies.filter(origin=Study.Origin.SIMULATED).exists():
            design = Study.Design.AIDED
            taught = project.slides.filter(synthetic=True, case__exercises__isnull=False)
            slides = list(taught.order_by("name"))
            simulate(
                project, readers=16, cases=32, sets=2, effect=0.9, design=design, slides=slides, title=TITLE
            )
