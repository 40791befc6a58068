"""Predicting slides with a version, as jobs."""

import uuid
from pathlib import Path
from typing import Any

from django.db.models import F, QuerySet

from inference.catalogue import KINDS, kind_named
from inference.evidence.indexing import index_finding
from inference.kinds.base import trained
from inference.models import ModelVersion, Prediction
from inference.sources import Progress
from inference.storage import move_into_place, scratch_folder, scratch_root
from inference.survey import obstacle
from inference.versions import current_version, versions_of
from slides.models import Slide
from workspace.errors import UserError
from workspace.jobs import Queue, Run, job, submit
from workspace.models import Job, User


def start_prediction(
    slide: Slide, kind: str, user: User | None = None, version: ModelVersion | None = None
) -> Job:
    """Predict with the current model of the slide's project, or with `version` from any project."""
    version = version or current_version(slide.project_id, kind_named(kind).name)
    require_predictable(slide, version.settings["stain"])
    # The job is shown in the model's project, whose members may not know this slide.
    name = slide.name if slide.project_id == version.project_id else "a slide of another project"
    key = f"{version.pk} {slide.pk} {slide.slices_version}"
    title = f"Predict {name}"
    return submit(predict_job, version.project, title, user=user, key=key, version=version.pk, slide=slide.pk)


def unpredicted_slides(version: ModelVersion) -> list[Slide]:
    if not KINDS[version.kind].predicts:
        return []
    done = standing_predictions().filter(version=version).values("slide")
    slides = Slide.objects.filter(project=version.project_id).exclude(pk__in=done).order_by("name")
    return [slide for slide in slides if not obstacle(slide, version.settings["stain"])]


def waiting_version(slide: Slide) -> ModelVersion | None:
    """The newest current version, of any kind, that suits the slide and has not predicted it."""
    predicted = standing_predictions().filter(slide=slide).values("version")
    waiting = (
        versions_of(slide.project_id).filter(current=True).exclude(pk__in=predicted).order_by("-created_at")
    )
    suited = (version for version in waiting if not obstacle(slide, version.settings["stain"]))
    return next((version for version in suited if KINDS[version.kind].predicts), None)


def standing_predictions() -> QuerySet[Prediction]:
    """Those made with the scale and slices that their slide has now."""
    return Prediction.objects.filter(
        mpp_x=F("slide__mpp_x"), mpp_y=F("slide__mpp_y"), slices_version=F("slide__slices_version")
    )


def prediction_id(version: ModelVersion, slide: Slide) -> uuid.UUID:
    """The same work has the same id, so a second attempt finds the first one's row or replaces its folder."""
    return uuid.uuid5(version.pk, f"{slide.pk} {slide.mpp} {slide.slices_version}")


def under_way(slide: Slide) -> list[tuple[ModelVersion, Path]]:
    """The versions of the slide's project that are predicting it now, and the folders that they fill."""
    running = Job.objects.filter(project=slide.project_id, state=Job.State.RUNNING)
    scratches = [scratch_root() / str(claim) for claim in running.values_list("claim", flat=True)]
    versions = versions_of(slide.project_id) if scratches else ()
    places = ((each, scratch / str(prediction_id(each, slide))) for each in versions for scratch in scratches)
    return [(version, folder) for version, folder in places if folder.is_dir()]


def require_predictable(slide: Slide, stain: str) -> None:
    if reason := obstacle(slide, stain):
        raise UserError(f"“{slide.name}” cannot be predicted: it {reason}.")


@job("inference.predict", Queue.LONG)
def predict_job(run: Run, version: str, slide: str) -> dict[str, Any]:
    run.progress(0, "Predicting")
    return {"prediction": predict(run, ModelVersion.named(version), Slide.named(slide), run.progress).pk}


def predict(run: Run, version: ModelVersion, slide: Slide, progress: Progress) -> Prediction:
    require_predictable(slide, version.settings["stain"])
    assert slide.mpp
    key = prediction_id(version, slide)
    if found := Prediction.objects.filter(pk=key).first():
        return found
    with scratch_folder(run) as scratch:
        folder = scratch / str(key)
        folder.mkdir()
        KINDS[version.kind].predict(trained(version), slide, folder, progress)
        with run.publishing():
            prediction, is_new = Prediction.objects.get_or_create(
                pk=key,
                slide=slide,
                version=version,
                mpp_x=slide.mpp[0],
                mpp_y=slide.mpp[1],
                slices_version=slide.slices_version,
            )
            if is_new:
                move_into_place(folder, prediction)
                index_finding(prediction)
    return prediction
