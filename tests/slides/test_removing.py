import shutil
from io import BytesIO
from uuid import uuid4

import pytest
from django.conf import settings
from PIL import Image

from annotations.models import Operation
from inference.models import ModelVersion
from slides import uploads
from slides.importing import add_slide, start_pyramid
from slides.tiles.thumbnails import thumbnail_jpeg
from tests.slides.case_rows import add_case
from tests.slides.slide_files import flat, write_mrxs, write_tiled
from tutoring import courses
from workspace import accounts
from workspace.jobs import run_queued


@pytest.fixture
def remove(cast, as_user, django_capture_on_commit_callbacks):
    def delete(row):
        with django_capture_on_commit_callbacks(execute=True):
            return as_user(cast.expert).delete(f"/api/{row._meta.model_name}s/{row.pk}/")

    return delete


@pytest.fixture
def upload(project, cast):
    """Uploads a folder as one batch, and gives the slides by name."""

    def send(folder):
        batch = uuid4()
        for file in filter(lambda path: path.is_file(), folder.rglob("*")):
            content = file.read_bytes()
            begun = uploads.begin(project, cast.expert, str(file.relative_to(folder)), len(content), batch)
            uploads.append(begun, 0, len(content), BytesIO(content))
        uploads.finish(project, cast.expert, batch)
        run_queued()
        return {slide.name: slide for slide in project.slides.all()}

    return send


def uploaded(project):
    files = (settings.HOME / "uploads" / str(project.pk)).rglob("*")
    return sorted(file.name for file in files if file.is_file())


def add_version(project, training_set):
    empty = {"settings": {}, "classes": [], "splits": {}, "scores": {}, "notes": [], "training_seconds": 1}
    return ModelVersion.objects.create(
        project=project, number=1, synthetic=True, training_set=training_set, **empty
    )


def test_a_slide_goes_with_its_case_patient_and_predictions_but_not_a_file_in_place(project, slide, remove):
    thumbnail_jpeg(slide.image_path, slide.thumbnail_path)
    slide.predictions.create(version=add_version(project, []), mpp_x=1, mpp_y=1)
    assert remove(slide).status_code == 204
    assert (project.slides.count(), project.cases.count(), project.patients.count()) == (0, 0, 0)
    assert slide.source_path.exists() and not slide.thumbnail_path.exists()


@pytest.mark.parametrize("route", ["scans", "uploads/{}/scans", "uploads/{}/../../scans"])
def test_a_file_that_was_registered_inside_the_home_stays(project, remove, route):
    folder = settings.HOME / route.format(project.pk)
    folder.mkdir(parents=True, exist_ok=True)
    path = write_tiled(folder / "a.tif", flat(300, 300))
    assert remove(add_slide(project, path)[0]).status_code == 204
    assert path.exists()


def test_an_uploaded_slide_takes_its_own_files_and_no_others(project, upload, remove, tmp_path):
    write_mrxs(tmp_path / "a.mrxs", [(1, 1)])
    Image.fromarray(flat(300, 300)).save(tmp_path / "b.png")
    slides = upload(tmp_path)
    assert remove(slides["a.mrxs"]).status_code == 204
    assert uploaded(project) == ["b.png"] and slides["b.png"].pyramid_path.exists()
    assert remove(slides["b.png"].case).status_code == 204
    assert uploaded(project) == [] and not slides["b.png"].pyramid_path.exists()
    assert len(upload(tmp_path)) == 2


def test_a_dicom_slide_takes_its_series(project, upload, remove, tmp_path, shared):
    for file in (shared / "data/slides/format-fixtures").glob("[ho]*/*.dcm"):
        shutil.copy(file, tmp_path)
    assert remove(upload(tmp_path)["boxes_0.dcm"]).status_code == 204
    assert uploaded(project) == ["sm_image.dcm"]


def test_an_upload_that_another_project_registered_stays(project, upload, remove, tmp_path):
    write_tiled(tmp_path / "a.tif", flat(300, 300))
    slide = upload(tmp_path)["a.tif"]
    add_slide(accounts.create_project("Second"), slide.source_path)
    assert remove(slide).status_code == 204
    assert uploaded(project) == ["a.tif"]


def test_a_case_with_details_outlives_its_slide_and_a_patient_their_other_case(project, remove):
    case = add_case(project, "A", "P", site="Back")
    add_case(project, "B", "P")
    assert remove(case.slides.get()).status_code == 204
    assert project.cases.count() == 2
    assert remove(case).status_code == 204
    assert project.patients.get().cases.get().name == "B"


@pytest.mark.parametrize("cause", ["marks", "exercises", "model was trained", "being prepared"])
def test_work_on_one_slide_keeps_it_and_the_whole_case(project, cast, remove, cause):
    case = add_case(project, "A", slides=[{}, {}], diagnosis=project.diagnoses.first())
    slide = case.slides.order_by("name").last()
    {
        "marks": lambda: Operation.objects.create(slide=slide, sequence=1),
        "exercises": lambda: courses.offer_case(case, cast.expert),
        "model was trained": lambda: add_version(project, [{"slide": str(slide.pk)}]),
        "being prepared": lambda: start_pyramid(slide, None),
    }[cause]()
    for row in (slide, case):
        refusal = remove(row)
        assert (refusal.status_code, cause in refusal.json()["detail"]) == (400, True)
    assert case.slides.count() == 2
