import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from django.core.management import call_command
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from shapely import LineString, MultiLineString, MultiPoint, Point, Polygon, box

from annotations.exporting import export_project, export_slide
from annotations.formats import asap, mask_writing, reading
from annotations.formats.contents import Feature, Frame
from annotations.formats.outlines import as_array, signatures
from annotations.models import Review
from tests.annotations.exchanging import blank_slide, draw, feature, load, saved, shapes_of
from workspace import jobs
from workspace.errors import UserError
from workspace.models import Job

RING = box(100, 100, 400, 300) - box(150, 150, 200, 200) - Point(300, 200).buffer(30)
MRXS = {"width": 109240, "height": 220696, "bounds": [32752, 109084, 40000, 50000]}


@pytest.fixture
def blank(project):
    return blank_slide(project)


@pytest.fixture
def export(tmp_path):
    def run(slide, format="geojson", user=None, **options):
        export_slide(
            slide, user, format, path := tmp_path / ("out.png" if format == "mask" else "out"), **options
        )
        return path

    return run


@pytest.mark.parametrize("format", ["geojson", "asap"])
def test_export_then_import_gives_the_same_shapes_of_every_kind(project, export, format):
    first, second = (blank_slide(project, **MRXS) for _ in range(2))
    draw(first, RING, "EP", note='Two holes\n& "quotes" <µ>')
    draw(first, RING | box(500, 500, 600.123456, 600), "DE")
    draw(first, MultiPoint([(1, 2), (3, 4)]), "MIT")
    draw(first, LineString([(0, 0), (5, 9), (20, 3)]), note="No label")
    draw(first, box(0, 0, 50, 50), kind="roi")
    draw(first, LineString([(9, 9), (1, 1)]), kind="arrow", note="Here")
    draw(first, LineString([(0, 0), (30, 40)]), kind="ruler")
    surface_and_depth = MultiLineString([[(0, 0), (50, 2), (99, 0)], [(99, 0), (99, 80)]])
    draw(first, surface_and_depth, kind="breslow", details={"at_least": True})
    draw(
        first, Point(7, 7), kind="margin", details={"margin": "deep", "disease": "invasive", "involved": True}
    )
    path = export(first, format)
    assert load(second, path)["skipped"] == []
    for before, after in zip(shapes_of(first), shapes_of(second), strict=True):
        fields = ("kind", "label", "note", "details")
        assert [getattr(after, name) for name in fields] == [getattr(before, name) for name in fields]
        assert shapely.equals_exact(after.outline, before.outline, 1e-9, normalize=before.outline.area > 0)
    assert load(first, path)["imported"] == 0


def test_both_origins_land_on_the_same_landmark_and_the_export_states_its_own(project, export, tmp_path):
    """Field report 1."""
    slide = blank_slide(project, **MRXS)
    landmark = box(32852, 109284, 32952, 109384)
    load(slide, saved(tmp_path, feature(box(100, 200, 200, 300), "EP")))
    load(slide, saved(tmp_path, feature(landmark, "DE")), origin="image")
    assert [shape.outline for shape in shapes_of(slide)] == [landmark, landmark]
    document = json.loads(export(slide).read_text())
    assert document["skinapp"] == {**MRXS, "mpp": [0.5, 0.5], "origin": [32752, 109084]}
    assert shapely.geometry.shape(document["features"][0]["geometry"]) == box(100, 200, 200, 300)

    converted = blank_slide(project, 40000, 50000)
    load(converted, export(slide, "asap"))
    assert shapes_of(converted)[0].outline == box(100, 200, 200, 300)


def test_geojson_has_the_properties_that_qupath_reads(blank, export):
    draw(blank, RING, "EP", note="Thin")
    draw(blank, LineString([(9, 9), (1, 1)]), kind="arrow")
    mark, arrow = (each["properties"] for each in json.loads(export(blank).read_text())["features"])
    assert mark == {
        "objectType": "annotation",
        "name": "Thin",
        "classification": {"name": "Epidermis", "color": [0, 114, 178]},
        "metadata": {"ANNOTATION_DESCRIPTION": "Thin", "skinapp_kind": "mark"},
    }
    assert arrow == {"objectType": "annotation", "metadata": {"arrowhead": ">", "skinapp_kind": "arrow"}}


def test_a_bow_tie_and_corner_touching_pixels_go_out_valid_with_both_lobes(blank, export, tmp_path):
    """Field report 8."""
    load(blank, saved(tmp_path, feature(Polygon([(0, 0), (20, 20), (20, 0), (0, 20)]), "EP")))
    values = np.zeros((10, 20), np.uint8)
    values[3, 3] = values[4, 4] = 1
    Image.fromarray(values).save(tmp_path / "mask.png")
    load(blank, tmp_path / "mask.png", labels={"Value 1": "DE"})
    shapes = [
        shapely.geometry.shape(each["geometry"]) for each in json.loads(export(blank).read_text())["features"]
    ]
    assert [(shape.is_valid, shape.area) for shape in shapes] == [(True, 200), (True, 10_000), (True, 10_000)]


@pytest.mark.parametrize("format", ["geojson", "asap", "mask"])
def test_a_half_size_copy_is_rescaled_or_refused(blank, project, export, format):
    """Field report 25."""
    draw(blank, box(100, 200, 300, 400), "EP")
    path = export(blank, format)
    half, unscaled = (blank_slide(project, 1000, 500, mpp) for mpp in ((1, 1), None))
    assert "rescaled" in load(half, path)["notes"][-1]
    for other in (unscaled, blank_slide(project, 1000, 500), blank_slide(project, 2000, 1500)):
        with pytest.raises(UserError, match="made for 2,000 by 1,000 pixels"):
            load(other, path)
    load(unscaled, path, fit="rescale")
    assert [shapes_of(each)[0].outline.bounds for each in (half, unscaled)] == [(50, 100, 150, 200)] * 2


discs = st.builds(
    lambda x, y, r: Point(x, y).buffer(r, quad_segs=3), st.floats(0, 60), st.floats(0, 40), st.floats(1, 12)
)
with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
SMALL = Frame(60, 40, (0, 0, 60, 40))


@with_files
@given(st.lists(discs, min_size=1, max_size=12))
def test_asap_gets_valid_pieces_that_keep_the_area_of_a_holed_shape(tmp_path, holes):
    holed = box(-5, -5, 70, 50) - shapely.union_all(
        [shapely.transform(hole, lambda xy: xy.round(2)) for hole in holes]
    )
    with (tmp_path / "out").open("wb") as file:
        asap.write(file, [[Feature(holed, "A", colour="#000000", id="1")]], SMALL)
    outlines = ElementTree.parse(tmp_path / "out").iter("Coordinates")
    pieces = [
        Polygon([(float(each.get("X")), float(each.get("Y"))) for each in outline]) for outline in outlines
    ]
    assert all(piece.is_valid for piece in pieces)
    assert sum(piece.area for piece in pieces) == pytest.approx(holed.area)
    assert signatures(reading.read(tmp_path / "out", SMALL).geometries()) == signatures(as_array([holed]))


@with_files
@given(st.lists(st.tuples(discs, discs, st.integers(1, 3)), max_size=6))
def test_a_mask_pixel_has_the_label_at_its_centre(monkeypatch, marks):
    monkeypatch.setattr(mask_writing, "BAND_PIXELS", 200)
    classes = [mask_writing.MaskClass(name, "#000000") for name in "123"]
    features = [Feature(shapely.symmetric_difference(one, other), str(value)) for one, other, value in marks]
    mask_writing.write(file := io.BytesIO(), [features], SMALL, classes, 2)
    y, x = (np.indices((20, 30)) + 0.5) * 2
    expected, on_an_edge = np.zeros((20, 30)), np.zeros((20, 30), bool)
    for each in features:
        expected[shapely.contains_xy(each.geometry, x, y)] = int(each.label)
        on_an_edge |= shapely.dwithin(each.geometry.boundary, shapely.points(x, y), 1e-6)
    assert (np.array(Image.open(file)) == expected)[~on_an_edge].all()


def test_in_a_mask_nests_win_and_unlabelled_is_not_background(blank, project, export):
    draw(blank, box(100, 100, 200, 200), "DMN")
    draw(blank, box(0, 0, 400, 400), "DE")
    draw(blank, box(400, 0, 600, 400), "BG")
    draw(blank, Point(5, 5), "MIT")
    path = export(blank, "mask", downsample=4)
    legend, mask = json.loads(path.with_suffix(".json").read_text()), np.array(Image.open(path))
    names = [legend["classes"].get(str(mask[30, x])) for x in (30, 80, 120, 300)]
    assert names == ["Dermal nest", "Dermis", "Background", None]
    assert (mask.shape, legend["mpp"], legend["unlabelled"], legend["shapes_left_out"]) == (
        (250, 500),
        [2, 2],
        0,
        1,
    )
    load(copy := blank_slide(project), path)
    assert {each.label.code: each.outline.area for each in shapes_of(copy)} == {
        "DMN": 1e4,
        "DE": 15e4,
        "BG": 8e4,
    }


def table_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_the_table_uses_each_axis_scale_and_keeps_text_as_text(project, export, cast):
    slide, unscaled = blank_slide(project, mpp=(0.5, 0.25), name="=Slide"), blank_slide(project, mpp=None)
    draw(slide, box(0, 0, 100, 40), "EP", cast.expert, note="=1+1")
    draw(slide, LineString([(0, 0), (60, 160)]), kind="ruler")
    draw(unscaled, box(0, 0, 100, 40))
    area, ruler = table_of(export(slide, "csv").read_bytes())
    columns = ("slide", "label", "author", "note", "area_um2", "perimeter_um", "length_um")
    assert [area[name] for name in columns] == [
        "'=Slide",
        "Epidermis",
        "expert",
        "'=1+1",
        "500.0",
        "120.0",
        "",
    ]
    assert ruler["length_um"] == "50.0"
    [row] = table_of(export(unscaled, "csv").read_bytes())
    assert (row["area_um2"], row["area_px"]) == ("", "4000.0")


def test_downloads_hold_only_what_a_blinded_reader_may_see(blank, project, cast, as_user):
    draw(blank, box(0, 0, 9, 9), "EP", cast.admin)
    draw(blank, box(0, 0, 5, 5), "DE", cast.expert)
    review = Review.objects.create(project=project, case=blank.case, independent=True)
    review.assignments.create(project=project, user=cast.expert)
    for user, labels in ((cast.expert, ["Dermis"]), (cast.admin, ["Epidermis", "Dermis"])):
        client = as_user(user)
        table = client.get(reverse("api-export-annotations", args=[blank.pk]), {"format": "csv"}).getvalue()
        assert [row["label"] for row in table_of(table)] == labels
        started = client.post(
            reverse("api-export-project", args=[project.pk]), {"format": "csv"}, "application/json"
        )
        url = jobs.wait(Job.objects.get(pk=started.json()["id"]))["url"]
        assert zipfile.ZipFile(io.BytesIO(client.get(url).getvalue())).read("measurements.csv") == table
    assert as_user(cast.expert).get(url).status_code == 403


def test_a_project_goes_out_as_a_zip_with_safe_distinct_names(project, tmp_path, blank):
    for _ in range(2):
        draw(blank_slide(project, name="../same"), RING, "EP")
    export_project(project, None, "mask", tmp_path / "all.zip")
    archive = zipfile.ZipFile(tmp_path / "all.zip")
    files = [name for slide in json.loads(archive.read("slides.json")) for name in slide["files"]]
    assert archive.namelist() == [*files, "slides.json"]
    assert len(set(files)) == 4 and not any("/" in name for name in files)
    assert [path.name for path in tmp_path.iterdir()] == ["all.zip"]


def test_the_command_names_a_folder_that_is_missing(blank, tmp_path):
    with pytest.raises(SystemExit, match="Cannot write"):
        call_command("export_annotations", "--slide", blank.pk, "--out", tmp_path / "no" / "out")
