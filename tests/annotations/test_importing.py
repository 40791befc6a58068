import json

import pytest

from annotations.formats import qupath
from annotations.importing import import_annotations
from annotations.shapes import expert_marks
from workspace.errors import UserError


def point(x, **properties):
    return {"type": "Feature", "geometry": {"type": "Point", "coordinates": [x, 5]}, "properties": properties}


@pytest.fixture
def import_(slide, tmp_path):
    def run(document, label="", encoding="utf-8"):
        path = tmp_path / "marks.geojson"
        path.write_text(document if isinstance(document, str) else json.dumps(document), encoding)
        return import_annotations(slide, path, None, label)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_are_found_by_name_or_code_in_any_case_and_new_ones_are_added(import_, slide, encoding):
    features = [point(1, classification={"name": "mitosis"}), point(2, name="mel"), point(3)]
    assert import_(features, "Nucleus", encoding) == {"imported": 3, "skipped": []}
    assert [mark.label.name for mark in expert_marks(slide)] == ["Mitosis", "Melanocyte", "Nucleus"]


def test_nothing_is_dropped_without_being_listed(import_):
    result = import_([point(1), point(-50), {"type": "Feature", "geometry": None}])
    assert result["imported"] == 1
    assert sorted(reason[:7] for reason in result["skipped"]) == ["Shape 2", "Shape 3"]


def test_importing_twice_adds_nothing(import_):
    assert [import_(point(1, name="MIT"))["imported"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(("text", "cause"), [('[{"type"', "not valid JSON"), ("{}", "no features")])
def test_a_bad_file_is_refused_with_its_cause(import_, text, cause):
    with pytest.raises(UserError, match=cause):
        import_(text)


def test_every_real_qupath_file_is_read_whole(shared):
    files = list((shared / "data/annotations/qupath-geojson").glob("*/*json"))
    assert len(files) == 12
    for file in files:
        contents = qupath.read(file)
        assert (len(contents.features), contents.skipped) == (file.read_text().count('"Feature"'), [])
