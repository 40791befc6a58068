"""Files from other tools. Expected sizes come from the files' own figures, or from plain arithmetic."""

import json
import math
import re
from collections import Counter

import openslide
import pytest

from annotations.exporting import export_slide
from slides.importing import add_slide
from tests.annotations.exchanging import blank_slide, load, saved, shapes_of


def shoelace(points):
    points = [(float(x), float(y)) for x, y in points]
    return (
        abs(sum(x * v - y * u for (x, y), (u, v) in zip(points, [*points[1:], points[0]], strict=True))) / 2
    )


def area_of_rings(shell, *holes):
    return shoelace(shell) - sum(map(shoelace, holes))


@pytest.fixture
def imported(project, shared, tmp_path):
    """Each matching file's text and shapes. All must arrive, and come back the same from exports."""

    def run(pattern, files, **choices):
        paths = sorted(path for path in (shared / "data").glob(pattern) if path.suffix != ".md")
        assert len(paths) == files
        for path in paths:
            slide = blank_slide(project, 300_000, 200_000, mpp=(0.25, 0.25))
            assert load(slide, path, **choices)["skipped"] == []
            shapes = shapes_of(slide)
            assert all(shape.outline.is_valid for shape in shapes)
            for format in ("geojson", "asap"):
                export_slide(slide, None, format, tmp_path / "out")
                again = load(slide, tmp_path / "out")
                assert (again["imported"], len(again["skipped"])) == (0, len(shapes))
            yield path.read_text("utf-8-sig"), shapes

    return run


def areas(shapes):
    return [shape.outline.area for shape in shapes]


def test_qupath(imported):
    for text, shapes in imported("annotations/qupath-geojson/*/*", 12):
        document = json.loads(text)
        features = document if isinstance(document, list) else document.get("features", [document])
        expected = []
        for geometry in (each["geometry"] for each in features):
            polygons = {"Polygon": [geometry["coordinates"]], "MultiPolygon": geometry["coordinates"]}
            expected.append(sum(area_of_rings(*rings) for rings in polygons.get(geometry["type"], [])))
        assert areas(shapes) == pytest.approx(expected)
        names = [each["properties"].get("classification", each["properties"])["name"] for each in features]
        assert [shape.label.name for shape in shapes] == names


def test_asap(imported):
    for text, shapes in imported("annotations/asap-xml/*/*", 6):
        found = re.findall(r'<Annotation .*?Type="(\w+)" PartOfGroup="(\w+)"(.*?)</Annotation>', text, re.S)
        for (kind, group, body), shape in zip(found, shapes, strict=True):
            points = re.findall(r'X="(.*?)" Y="(.*?)"', body)
            expected = shoelace(points) if kind in ("Polygon", "Rectangle", "Spline") else 0
            assert shape.outline.area == pytest.approx(expected)
            assert (str(shape.label), shape.kind) == (group, "ruler" if kind == "Measurement" else "mark")


def test_imagescope(imported):
    [(text, shapes)] = imported("annotations/imagescope-xml/*/*", 1)
    assert areas(shapes) == pytest.approx(
        [float(each) for each in re.findall(r' Area="(.*?)"', text)], rel=2e-3
    )
    assert [shape.label and shape.label.name for shape in shapes] == ["CaP", "CaP", None, None]


def test_nuclei(imported):
    total = 0
    for text, shapes in imported("nuclei/*.xml", 7, label="Nucleus", complete=True):
        outlines = [re.findall(r'X="(.*?)" Y="(.*?)"', part) for part in text.split("<Region ")[1:]]
        # A freehand outline often crosses itself by a pixel, and the shoelace counts that loop against it.
        assert areas(shapes) == pytest.approx(list(map(shoelace, outlines)), rel=0.05)
        assert sum(areas(shapes)) == pytest.approx(sum(map(shoelace, outlines)), rel=1e-3)
        total += len(shapes)
    assert total == 3310


def test_sedeen(imported):
    [(text, shapes)] = imported("annotations/sedeen-xml/*/*", 1)
    first, _, _, second, *_ = (
        re.findall(r"<point>(.*?),(.*?)<", part) for part in text.split("<graphic ")[1:]
    )
    expected = [shoelace(first), 2752 * 2112, math.pi * 800 * 992, shoelace(second), 0, 0, 0, 0, 0]
    assert areas(shapes) == pytest.approx(expected, rel=1e-3)
    assert [shape.kind for shape in shapes[4:]] == ["mark", "arrow", "mark", "ruler", "arrow"]
    assert [shape.note for shape in shapes] == [f"test {number}" for number in range(9)]


def test_ndpa(imported):
    [(text, shapes)] = imported("annotations/ndpa/*/*", 1, centre=(0, 0))
    assert Counter(shape.kind for shape in shapes) == {"mark": 10, "ruler": 3}
    for part, shape in zip(text.split("<annotation ")[1:], shapes, strict=True):
        if radius := re.search(r"<radius>(\d+)", part):
            assert shape.outline.area == pytest.approx(math.pi * (int(radius[1]) / 250) ** 2)
        elif points := re.findall(r"<point>\s*<x>(.*?)</x>\s*<y>(.*?)</y>", part):
            assert shape.outline.area == pytest.approx(shoelace(points) / 250**2, rel=2e-3)
    assert shapes[5].outline.length == pytest.approx(math.hypot(3815536 - 3002688, 3889513 - 3796178) / 250)


def test_ndpa_takes_the_offsets_from_a_hamamatsu_scan(project, shared, tmp_path):
    [path] = (shared / "data/slides/hamamatsu-ndpi").glob("*.ndpi")
    with openslide.OpenSlide(path) as scan:
        x, y = (scan.properties[f"hamamatsu.{axis}OffsetFromSlideCentre"] for axis in "XY")
    slide = add_slide(project, path)[0]
    pin = f'<annotation type="pin"><x>{x}</x><y>{y}</y></annotation>'
    load(slide, saved(tmp_path, f"<annotations><ndpviewstate>{pin}</ndpviewstate></annotations>"))
    assert shapes_of(slide)[0].geometry["coordinates"] == pytest.approx([slide.width / 2, slide.height / 2])


def test_histomics(imported):
    [(_, shapes)] = imported("annotations/histomicsui-json/*/*", 1)
    assert areas(shapes) == [0, shoelace([(1029, 408), (1012, 449), (1055, 458), (1060, 414)])]


def test_w3c(imported):
    files = {
        len(shapes): (text, shapes) for text, shapes in imported("annotations/w3c-web-annotation/*/*", 2)
    }
    triangle = shoelace([(447, 213), (560, 140), (563, 259)])
    assert areas(files[4][1]) == pytest.approx([400 * 370, 500 * 270, triangle, 834.52848 * 559.31728])

    text, shapes = files[6]
    _, closed, holed = re.findall(r"""d=\\?['"](M .*?)\\?['"]""", text)
    numbers = [float(each) for each in re.findall(r"[\d.]+", closed)]
    knots = [complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
    curve = [
        sum(math.comb(3, k) * (t / 500) ** k * (1 - t / 500) ** (3 - k) * knots[start + k] for k in range(4))
        for start in range(0, len(knots) - 1, 3)
        for t in range(501)
    ]
    church = re.findall(r"(\d+),(\d+)", re.search(r"points='(.*?)'", text)[1])
    rings = [re.findall(r"([\d.]+),([\d.]+)", part) for part in holed.split("Z")[:2]]
    expected = [
        0,
        134.64453 * 55.453125,
        shoelace((z.real, z.imag) for z in curve),
        123 * 94,
        shoelace(church),
        area_of_rings(*rings),
    ]
    assert areas(shapes) == pytest.approx(expected, rel=1e-3)
    assert (shapes[3].label.name, shapes[3].note) == (
        "Hallstatt",
        "It's Hallstatt in Upper Austria\nUpper Austria",
    )
