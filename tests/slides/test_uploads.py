import errno
import shutil
import zipfile
from base64 import b64encode
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from slides import uploads
from tests.slides.slide_files import write_mrxs
from workspace.jobs import cancel, recovery, run_queued, running


@pytest.fixture
def tus(project, cast, as_user):
    client = as_user(cast.expert)

    class Tus:
        def create(self, name, size, **metadata):
            pairs = {"filename": name, **metadata}.items()
            encoded = ",".join(f"{key} {b64encode(str(value).encode()).decode()}" for key, value in pairs)
            headers = {"Upload-Length": str(size), "Upload-Metadata": encoded}
            return client.post(reverse("api-uploads", args=[project.pk]), headers=headers)

        def send(self, url, offset, content):
            return client.patch(
                url, content, "application/offset+octet-stream", headers={"Upload-Offset": str(offset)}
            )

        def offset(self, url):
            return int(client.head(url)["Upload-Offset"])

        def outcome(self, job):
            run_queued()
            return project.jobs.get(pk=job)

        def upload(self, name, content):
            url = self.create(name, len(content))["Location"]
            return self.outcome(self.send(url, 0, content)["Upload-Job"])

        def finish(self, batch):
            return client.post(
                reverse("api-finish-batch", args=[project.pk]), {"batch": batch}, "application/json"
            )

    return Tus()


def stored_files(project):
    return [path for path in (settings.HOME / "uploads" / str(project.pk)).rglob("*") if path.is_file()]


def test_an_upload_resumes_where_it_stopped_and_ignores_a_repeated_piece(tus, project, synthetic):
    content = synthetic.path.read_bytes()
    url = tus.create("Schnitt Nr. 1 (Müller).tif", len(content))["Location"]
    assert [tus.send(url, 0, content[:1000]).status_code for _ in range(2)] == [204, 409]
    job = tus.send(url, tus.offset(url), content[1000:])["Upload-Job"]
    assert tus.outcome(job).state == "done"
    slide = project.slides.get()
    assert (slide.name, slide.source_path.read_bytes()) == ("Schnitt Nr. 1 (Müller).tif", content)
    assert slide.slices.count() == 2


def test_a_file_uploaded_twice_is_kept_once(tus, project, synthetic):
    results = [tus.upload("a.tif", synthetic.path.read_bytes()).result for _ in range(2)]
    assert [result["already_there"] for result in results] == [0, 1]
    assert len(stored_files(project)) == project.slides.count() == 1


@pytest.mark.parametrize(
    ("name", "cause"), [("cut.tif", "incomplete|truncated|cut"), ("lone.mrxs", "folder")]
)
def test_a_bad_upload_names_its_cause_and_leaves_nothing(tus, project, synthetic, name, cause):
    error = tus.upload(name, synthetic.path.read_bytes()[:200_000]).error.removeprefix(f"{name}: ")
    assert any(word in error for word in cause.split("|")), error
    assert (stored_files(project), project.cases.count()) == ([], 0)


def test_a_zip_gives_its_good_slides_and_reports_the_rest(tus, project, synthetic, tmp_path):
    with zipfile.ZipFile(tmp_path / "lab.zip", "w") as archive:
        archive.write(synthetic.path, "scans/good.tif")
        archive.writestr("scans/bad.svs", "not a slide")
    result = tus.upload("lab.zip", (tmp_path / "lab.zip").read_bytes()).result
    assert [slide["name"] for slide in result["slides"]] == ["good.tif"]
    assert [problem.split(":")[0] for problem in result["problems"]] == ["bad.svs"]


def test_a_zipped_mrxs_becomes_one_slide(tus, project, tmp_path):
    write_mrxs(tmp_path / "scans/a.mrxs", [(1, 1)])
    archive = Path(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "scans"))
    assert tus.upload("a.zip", archive.read_bytes()).state == "done"
    assert list(project.slides.values_list("name", "format", "ready")) == [("a.mrxs", "mirax", True)]


def test_a_zip_whose_paths_escape_is_refused(tus, project, synthetic, tmp_path):
    with zipfile.ZipFile(tmp_path / "lab.zip", "w") as archive:
        archive.writestr("../../../../escaped.tif", synthetic.path.read_bytes())
    assert tus.upload("lab.zip", (tmp_path / "lab.zip").read_bytes()).state == "failed"
    assert not list(settings.HOME.rglob("escaped.tif"))


def test_the_files_of_a_dicom_folder_become_one_slide(tus, project, shared):
    batch = uuid4()
    files = sorted((shared / "data/slides/format-fixtures/openslide-python").glob("*.dcm"))
    urls = [tus.create(f"series/{file.name}", file.stat().st_size, batch=batch)["Location"] for file in files]
    tus.send(urls[0], 0, files[0].read_bytes())
    assert "not fully arrived" in tus.finish(batch).text
    tus.send(urls[1], 0, files[1].read_bytes())
    assert len(tus.outcome(tus.finish(batch).json()["id"]).result["slides"]) == 1
    assert "closed" in tus.create(f"series/{files[0].name}", 1, batch=batch).text


@pytest.mark.parametrize("name", ["../a.svs", "a/../../b.svs", "..\\a.svs", "a\nb.svs", "x" * 300, "/"])
def test_unusable_names_are_refused(tus, project, name):
    assert tus.create(name, 10).status_code == 400
    assert stored_files(project) == []


def test_more_bytes_than_were_announced_are_refused(tus):
    url = tus.create("a.svs", 10)["Location"]
    assert (tus.send(url, 0, b"x" * 11).status_code, tus.offset(url)) == (400, 0)


def test_a_file_that_would_fill_the_disk_is_refused_at_once(tus, monkeypatch):
    usage = shutil.disk_usage(settings.HOME)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert "disk is too full. Free at least 1.5 GB" in tus.create("a.svs", 2 * 10**9).json()["detail"]


def test_a_disk_that_fills_midway_says_so_and_the_upload_carries_on_later(tus, synthetic, monkeypatch):
    content = synthetic.path.read_bytes()
    url = tus.create("a.tif", len(content))["Location"]

    def fill(source, target):
        target.write(source.read(1234))
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", fill)
        response = tus.send(url, 0, content)
    assert (response.status_code, "disk is full" in response.text) == (507, True)
    assert tus.outcome(tus.send(url, tus.offset(url), content[1234:])["Upload-Job"]).state == "done"


def test_a_worker_that_lost_its_job_leaves_the_upload_to_the_next(tus, project, synthetic):
    content = synthetic.path.read_bytes()
    job = project.jobs.get(
        pk=tus.send(tus.create("a.tif", len(content))["Location"], 0, content)["Upload-Job"]
    )
    running.claim(job)
    stale = running.Run(job, None)
    project.jobs.update(lease_until=timezone.now())
    recovery.sweep()
    stale.execute()
    assert tus.outcome(job.pk).state == "done"


@pytest.mark.parametrize("started", [False, True])
def test_cancelling_the_job_of_an_upload_frees_its_space(tus, project, started):
    job = project.jobs.get(pk=tus.send(tus.create("a.tif", 3)["Location"], 0, b"abc")["Upload-Job"])
    if started:
        running.claim(job)
    cancel(project.jobs.get())
    if started:
        running.Run(job, None).execute()
    tus.create("next.svs", 10)
    assert [path.name for path in stored_files(project)] == ["next.svs"]


def test_an_upload_that_was_abandoned_is_cleared_away(tus, project):
    tus.send(tus.create("old.svs", 10)["Location"], 0, b"12345")
    project.uploads.update(created_at=timezone.now() - uploads.ABANDONED_AFTER - timedelta(days=1))
    tus.create("new.svs", 10)
    assert [path.name for path in stored_files(project)] == ["new.svs"]
