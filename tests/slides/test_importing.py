import json
import shutil

import pytest

from slides.importing import add_slide, import_slides
from tests.live import Server
from workspace.errors import UserError


@pytest.fixture
def scans(tmp_path, synthetic):
    (tmp_path / "scans/2026").mkdir(parents=True)
    shutil.copy(synthetic.path, tmp_path / "scans/2026/good.tif")
    (tmp_path / "scans/cut.tif").write_bytes(synthetic.path.read_bytes()[:200_000])
    return tmp_path / "scans"


def test_the_command_reports_a_bad_file_carries_on_and_adds_nothing_twice(home, scans):
    runs = [Server(home).run("import_slides", scans, "--project", "New", "--json") for _ in range(2)]
    assert [run.returncode for run in runs] == [1, 1]
    assert "Not added: cut.tif: " in runs[0].stderr
    [slide] = json.loads(runs[0].stdout)
    assert json.loads(runs[1].stdout) == [slide]
    assert (slide["name"], slide["mpp"]) == ("good.tif", pytest.approx([1, 1]))
    assert not list(home.rglob("*.tif")), "the slide was copied"


def test_a_folder_that_has_moved_is_found_again(project, scans):
    [before] = import_slides(project, [scans]).slides
    moved = scans.rename(scans.with_name("archive"))
    [after] = import_slides(project, [moved]).slides
    assert (after.pk, after.source_path) == (before.pk, moved / "2026/good.tif")


def test_a_file_that_was_replaced_is_not_taken_for_the_old_one(project, scans):
    path = scans / "2026/good.tif"
    add_slide(project, path)
    path.write_bytes(path.read_bytes() + b"\0")
    with pytest.raises(UserError, match="has changed"):
        add_slide(project, path)


def test_different_slides_of_one_name_get_cases_of_their_own(project, scans, tmp_path):
    (tmp_path / "good.tif").write_bytes((scans / "2026/good.tif").read_bytes() + b"\0")
    report = import_slides(project, [scans / "2026", tmp_path / "good.tif"])
    assert [slide.case.name for slide in report.slides] == ["good", "good (2)"]


def test_a_stated_scale_does_not_replace_the_files_own(project, synthetic):
    assert add_slide(project, synthetic.path, (0.25, 0.25))[0].mpp == pytest.approx((1, 1))


def test_every_real_slide_opens_or_is_refused_with_its_cause(server, shared):
    done = server.run("import_slides", shared / "data/slides", "--project", "Formats", "--json")
    slides = {slide["name"]: slide for slide in json.loads(done.stdout)}
    refused = [line.split(": ")[1] for line in done.stderr.splitlines() if line.startswith("Not added")]
    assert (len(slides), refused) == (10, ["small_dicom.dcm"])
    assert slides["HE_example.tif"]["mpp"] == pytest.approx([0.5, 0.5], abs=0.01)
    assert slides["training_set_metastatic_roi_094.tif"]["mpp"] is None
    api = server.client(server.add_user("formats", "Formats", "expert")["token"])
    for slide in slides.values():
        level = (max(slide["width"], slide["height"]) - 1).bit_length()
        assert api.get(slide["dzi_url"].replace(".dzi", f"_files/{level}/0_0.jpeg")).status_code == 200
