import io
import json
import struct
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inference.archives import MANIFEST, ModelArchive
from inference.choosing import choose_settings
from inference.exchanging import export_version, import_version
from inference.lineage import learned_from
from workspace import accounts
from workspace.errors import UserError

WEIGHTS = "model/toy.safetensors"


@pytest.fixture
def version(project, slide, another_slide, mark, toy, train):
    mark(slide, "BG", "COR", "DE")
    project.labels.filter(code="COR").update(code="", name="Hair", parent=project.labels.get(code="DE"))
    mark(another_slide("Roe-Richard", "validation"), "DE")
    return train()


@pytest.fixture
def files(version):
    export_version(version, out := io.BytesIO())
    with zipfile.ZipFile(out) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    out.seek(0)
    out.name = "model.zip"
    return out


def with_manifest(files, **changes):
    return files | {MANIFEST: json.dumps(json.loads(files[MANIFEST]) | changes)}


def test_an_export_holds_weights_and_json_and_nothing_of_patients_or_the_machine(project, files, encoder):
    assert list(files) == [MANIFEST, WEIGHTS]
    text = files[MANIFEST].decode()
    rows = [*project.slides.all(), *project.cases.all(), *project.patients.all()]
    for secret in [encoder, *map(str, rows), *(str(row.pk) for row in rows)]:
        assert secret not in text


def test_an_import_takes_the_projects_labels_and_says_that_its_scores_are_from_elsewhere(
    version, slide, cast, admin, as_user, toy
):
    theirs, outsider = cast.outsider.memberships.get().project, as_user(cast.outsider)
    theirs.labels.filter(code="DE").update(name="Lederhaut", colour="#123456")
    download = admin.get(f"/api/models/{version.pk}/export/").getvalue()
    upload = io.BytesIO(download)
    page = outsider.post(f"/projects/{theirs.pk}/models/import/", {"file": upload}, follow=True).text
    for words in ("Its scores are from the installation that trained it", "“Hair” was added", "“Lederhaut”"):
        assert words in page

    imported, labels = theirs.model_versions.get(), {each.name: each for each in theirs.labels.all()}
    assert [(each["id"], each["colour"]) for each in imported.classes] == [
        (str(labels[name].pk), labels[name].colour) for name in ("Background", "Hair", "Lederhaut")
    ]
    assert labels["Hair"].parent == labels["Lederhaut"]
    assert (imported.current, imported.synthetic, imported.curves) == (True, True, version.curves)
    assert (imported.folder / "toy.safetensors").read_bytes() == (
        version.folder / "toy.safetensors"
    ).read_bytes()
    assert learned_from(imported, [slide.case.patient_id])
    assert choose_settings(theirs, toy)["steps"] != imported.settings["steps"]

    again = outsider.post(f"/api/projects/{theirs.pk}/models/", {"file": io.BytesIO(download)})
    assert (again.status_code, again.json()["number"], again.json()["current"]) == (201, 2, False)
    assert theirs.labels.count() == len(labels)


def test_an_imported_model_that_does_not_run_cannot_block_training(project, version, files, toy, train):
    version.delete()
    broken = import_version(project, zipped(files))
    toy.score = lambda model, examples: 1 / (model.folder != broken.folder)
    assert train().current


def test_archives_that_are_not_what_an_export_makes_are_refused_and_leave_nothing(files, settings):
    manifest = json.loads(files[MANIFEST])
    first = manifest["classes"][0]
    refusals = {
        "not a model": [
            {WEIGHTS: files[WEIGHTS]},
            {MANIFEST: files[MANIFEST]},
            files | {MANIFEST: "[" * 100_000},
            files | {MANIFEST: "[]"},
            files | {WEIGHTS: b"\x80\x04a pickle"},
            files | {WEIGHTS: struct.pack("<Q", 2**40)},
            files | {"model/config.json": "{"},
            with_manifest(files, training_seconds=float("nan")),
            with_manifest(files, curves={"\ud800": []}),
            with_manifest(files, curves={"\0": []}),
        ],
        "only safetensors and JSON": [
            files | {name: "{}"}
            for name in (
                "model/../up.json",
                "/abs.json",
                "model/a\\..\\b.json",
                "model/weights.pt",
                "model/a.onnx",
            )
        ],
        "more than a model can be": [
            files | {"model/bomb.safetensors": bytes(20 * 2**20)},
            files | {f"model/{number}.json": "{}" for number in range(501)},
            files | {f"model/{number}{'x' * 60_000}": "" for number in range(40)},
            files | {MANIFEST: " " * 2**21},
        ],
        "same release": [with_manifest(files, format_version=2), with_manifest(files, kind="astrology")],
        "description of this model is damaged": [
            with_manifest(files, classes=[first | {"colour": "red; background: url(x)"}]),
            with_manifest(files, classes=[first | {"parent": first["id"]}]),
            with_manifest(files, classes=[first, first]),
            with_manifest(files, settings=manifest["settings"] | {"steps": 0}),
            with_manifest(files, scores={"test": {"mean": "high"}}),
        ],
        "Rename": [
            with_manifest(files, classes=[first | {"id": "new", "code": "", "name": "Mitosis"}]),
            with_manifest(files, classes=[first | {"id": key, "code": "", "name": "New"} for key in "ab"]),
        ],
    }
    project = accounts.create_project("Other")
    labels = project.labels.count()
    archives = [(reason, zipped(each)) for reason, cases in refusals.items() for each in cases]
    others = [io.BytesIO(), io.BytesIO(zipped(files).read()[:-30]), zipped(files, zipfile.ZIP_BZIP2)]
    for reason, archive in archives + [("not a model", each) for each in others]:
        with pytest.raises(UserError, match=reason):
            import_version(project, archive)
    assert (project.model_versions.count(), project.labels.count()) == (0, labels)
    assert not list(settings.HOME.glob("importing-model-*"))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(changes=st.lists(st.tuples(st.integers(1, 400), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_archive_is_refused_plainly_or_gives_the_same_weights(files, tmp_path_factory, changes):
    data, folder = bytearray(zipped(files).read()), tmp_path_factory.mktemp("unpacked")
    for place, value in changes:
        data[-place] = value
    with suppress(UserError):
        ModelArchive(io.BytesIO(data)).unpack(folder)
        assert [path.read_bytes() for path in folder.rglob("*.safetensors")] == [files[WEIGHTS]]
