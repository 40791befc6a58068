"""Where slides stand that cannot be viewed until their pyramid is built."""

from collections.abc import Iterable

from slides.importing import build_pyramid
from slides.models import Slide
from workspace.errors import UserError
from workspace.models import Job, Project


def require_ready(slide: Slide) -> None:
    if not slide.ready:
        raise UserError(f"{slide.name} is still being prepared. The Jobs page shows how far it is.")


def note_failures(project: Project, slides: Iterable[Slide]) -> None:
    """Set `failure` on each slide that is not ready and that no job is preparing."""
    waiting = {str(slide.pk): slide for slide in slides if not slide.ready}
    jobs = project.jobs.filter(kind=build_pyramid.name, key__in=waiting).order_by("created_at")
    latest = {job.key: job for job in jobs}
    for key, slide in waiting.items():
        job = latest.get(key)
        if job is None or job.state == Job.State.CANCELLED:
            slide.failure = "Its preparation was stopped."
        elif job.state == Job.State.FAILED:
            slide.failure = job.error
