"""A finished study of simulated readers. The demo has few slides, so its cases show them in turn."""

from studies.models import Study
from studies.simulating import simulate
from workspace.jobs import Run

TITLE = "Viewing behaviour and accuracy"


def add_finished_study(run: Run) -> None:
    project = run.job.project
    with run.publishing():
        if not project.studies.filter(origin=Study.Origin.SIMULATED).exists():
            taught = project.slides.filter(synthetic=True, case__exercises__isnull=False)
            simulate(
                project,
                title=TITLE,
                design=Study.Design.AIDED,
                slides=list(taught.order_by("name")),
                readers=12,
                cases=32,
                sets=1,
                seed=2,
                # Large, so that so small a study shows them.
                effect=0.9,
                reader_sd=1,
            )
            # So that a debrief has experts' viewing, marked as simulated, to set beside the trainee's.
            for slide in taught.distinct():
                project.tracks.filter(case=None, viewings__slide=slide).update(case=slide.case_id)
