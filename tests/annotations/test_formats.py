"""Each format's conventions, on small files, and the parsers under generated and damaged input."""

import json
import math
import re

import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy import ndimage
from shapely import Point, box

from annotations.formats import placing, reading, tracing
from annotations.formats.contents import Frame
from tests.annotations.exchanging import feature, saved
from workspace.errors import UserError

FRAME = Frame(2000, 1000, (0, 0, 2000, 1000), (0.5, 0.25))
with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    return lambda document: reading.read(saved(tmp_path, document), FRAME)


def each(template, points):
    return "".join(template.format(x, y, i=i) for i, (x, y) in enumerate(points))


def corners(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def region(points, kind=0, negative=0, text=""):
    vertices = each('<Vertex X="{}" Y="{}"/>', points)
    attributes = f'Type="{kind}" NegativeROA="{negative}" Text="{text}"'
    return f"<Region {attributes}><Vertices>{vertices}</Vertices></Region>"


def imagescope(*layers):
    layers = [
        f'<Annotation Name="{name}" LineColor="255"><Regions>{"".join(rs)}</Regions></Annotation>'
        for name, *rs in layers
    ]
    return f"<Annotations>{''.join(layers)}</Annotations>"


def asap(points):
    coordinates = each('<Coordinate Order="{i}" X="{}" Y="{}"/>', points)
    shape = (
        f'<Annotation Type="Polygon" PartOfGroup="A"><Coordinates>{coordinates}</Coordinates></Annotation>'
    )
    return f"<ASAP_Annotations><Annotations>{shape}</Annotations></ASAP_Annotations>"


def ndpa(kind, inside):
    view = f'<title>A</title><annotation type="{kind}">{inside}</annotation>'
    return f"<annotations><ndpviewstate>{view}</ndpviewstate></annotations>"


def svg(markup):
    return {"target": {"selector": {"type": "SvgSelector", "value": f"<svg>{markup}</svg>"}}}


WRITERS = {
    "QuPath GeoJSON": lambda points: json.dumps(
        {
            "geometry": {"type": "Polygon", "coordinates": [points]},
            "properties": {"classification": {"name": "A", "color": [1, 2, 3]}},
        }
    ),
    "ASAP XML": asap,
    "ImageScope XML": lambda points: imagescope(
        ("A", region(points), region([(-9, -9), (-8, -9), (-8, -8)], negative=1))
    ),
    "Sedeen XML": lambda points: (
        f'<session><image><dimensions>9,9</dimensions><graphic type="polygon">'
        f"{each('<point>{},{}</point>', points)}</graphic></image></session>"
    ),
    "Hamamatsu NDPA": lambda points: ndpa("freehand", each("<point><x>{}e3</x><y>{}e3</y></point>", points)),
    "HistomicsUI JSON": lambda points: json.dumps(
        {
            "annotation": {
                "elements": [{"type": "polyline", "closed": True, "points": [[*p, 0] for p in points]}]
            }
        }
    ),
    "W3C Web Annotation": lambda points: json.dumps([svg(f'<polygon points="{each("{},{} ", points)}"/>')]),
}
radii = st.lists(st.integers(10, 400), min_size=4, max_size=12)


@with_files
@pytest.mark.parametrize("name", WRITERS)
@given(radii)
def test_a_star_has_its_shoelace_area_in_every_format(read, name, radii):
    turn = math.tau / len(radii)
    points = [
        (round(500 + r * math.cos(i * turn), 2), round(500 + r * math.sin(i * turn), 2))
        for i, r in enumerate(radii)
    ]
    area = sum(x * v - y * u for (x, y), (u, v) in zip(points, [*points[1:], points[0]], strict=True)) / 2
    contents = read(WRITERS[name](points))
    assert contents.format == name
    assert [shape.geometry.area for shape in contents.features] == [pytest.approx(area)]


@with_files
@pytest.mark.parametrize("name", WRITERS)
@given(st.data())
def test_a_damaged_file_gives_valid_shapes_or_a_plain_refusal(read, name, data):
    tokens = re.split(r'(-?\d+|"\w*"|\[[^\[\]]*\]|\{[^{}]*\})', WRITERS[name](corners(10, 20, 300, 400)))
    junk = st.sampled_from(
        ["NaN", "1e999", "-1e300", "null", "[]", "{}", '""', '"x"', "0", "true", "", "[[1]]", "9" * 400]
    )
    for place in data.draw(st.lists(st.sampled_from(range(1, len(tokens), 2)), min_size=1, max_size=3)):
        tokens[place] = data.draw(junk)
    try:
        contents = read("".join(tokens))
    except UserError:
        return
    assert all(shape.geometry.is_valid and not shape.geometry.is_empty for shape in contents.features)
    assert len(contents.features) + len(contents.skipped) == contents.count


def test_imagescope_holes_islands_orphans_and_two_point_ellipses(read):
    """Field report 10."""
    tumour = [
        region(corners(0, 0, 100, 100)),
        region(corners(20, 20, 60, 60), negative=1),
        region(corners(30, 30, 40, 40)),
    ]
    others = [
        region([(200, 200), (260, 240)], kind=2, text="Mitosis"),
        region(corners(70, 70, 80, 80), negative=1),
    ]
    lines = [region([(5, 5), (50, 5)], kind=3, text="Here"), region([(0, 0), (30, 40)], kind=4)]
    contents = read(imagescope(("Tumour", *tumour), ("", *others, *lines)))
    holed, island, ellipse, arrow, ruler = contents.features
    assert (holed.geometry.area, island.geometry.area, holed.label, holed.colour) == (
        8400,
        100,
        "Tumour",
        "#ff0000",
    )
    assert (ellipse.geometry.area, ellipse.label) == (pytest.approx(math.pi * 30 * 20), "Mitosis")
    assert (arrow.kind, arrow.note, arrow.geometry.coords[-1]) == ("arrow", "Here", (5, 5))
    assert (ruler.kind, ruler.geometry.length) == ("ruler", 50)
    assert contents.skipped == [(5, "It is a negative region that lies in no region of its layer.")]


def test_asap_files_from_computers_with_a_decimal_comma(read):
    assert read(asap([("0", "0"), ("10,5", "0"), ("10,5", "2")])).features[0].geometry.area == 10.5


def test_ndpa_counts_nanometres_from_the_centre_of_the_glass(read):
    pin = ndpa("pin", "<x>5010000</x><y>-2010000</y>")
    contents = read(pin)
    placing.place(contents, FRAME, "", "", centre=(5_000_000, -2_000_000))
    assert contents.features[0].geometry == Point(1000 + 20, 500 - 40)
    with pytest.raises(placing.NeedsChoice, match="centre of the glass"):
        placing.place(read(pin), FRAME, "", "", centre=None)


def test_qupath_classes_colours_arrows_descriptions_and_children(read):
    child = feature(Point(5, 5), classification={"names": ["Tumor", "Positive"], "color": [1, 2, 3]})
    old = feature(
        box(0, 0, 9, 9),
        name="Edge",
        classification={"name": "Tumor", "colorRGB": -3670016},
        childObjects=[child],
    )
    arrow = feature(
        shapely.LineString([(1, 1), (9, 9)]), metadata={"arrowhead": "<", "ANNOTATION_DESCRIPTION": "Look"}
    )
    shapes = read([old, arrow]).features
    assert [(s.kind, s.label, s.colour, s.note) for s in shapes] == [
        ("mark", "Tumor", "#c80000", "Edge"),
        ("mark", "Tumor: Positive", "#010203", ""),
        ("arrow", "", "", "Look"),
    ]
    assert shapes[2].geometry.coords[-1] == (1, 1)


def test_histomics_rotation_holes_arrows_and_heatmaps(read):
    turned = {"type": "rectangle", "center": [50, 50, 0], "width": 40, "height": 2, "rotation": math.pi / 4}
    holed = {
        "type": "polyline",
        "closed": True,
        "points": corners(0, 0, 9, 9),
        "holes": [corners(1, 1, 3, 3)],
    }
    circle = {
        "type": "circle",
        "center": [5, 5, 0],
        "radius": 3,
        "group": "Nest",
        "lineColor": "rgb(0, 0, 255)",
    }
    arrow = {"type": "arrow", "points": [[1, 1, 0], [9, 9, 0]]}
    contents = read({"name": "Skin", "elements": [turned, holed, circle, arrow, {"type": "heatmap"}]})
    turned, holed, circle, arrow = contents.features
    assert turned.geometry.contains(Point(60, 60)) and turned.label == "Skin"
    assert (holed.geometry.area, circle.geometry.area) == (77, pytest.approx(9 * math.pi))
    assert (circle.label, circle.colour, arrow.geometry.coords[-1]) == ("Nest", "#0000ff", (1, 1))
    assert [number for number, _ in contents.skipped] == [5]


def test_w3c_percentages_ellipses_transforms_and_pages(read):
    moved = svg(
        '<g transform="translate(100 0)"><ellipse cx="50" cy="50" rx="20" ry="10" transform="scale(2)"/></g>'
    )
    page = {
        "type": "AnnotationPage",
        "items": [{"target": "a.png#xywh=percent:10,10,50,50"}, moved, {"target": "a.png"}],
    }
    contents = read(page)
    assert contents.features[0].geometry.bounds == (200, 100, 1200, 600)
    assert contents.features[1].geometry.bounds == pytest.approx((160, 80, 240, 120))
    assert contents.features[1].geometry.area == pytest.approx(math.pi * 800, rel=1e-3)
    assert contents.skipped == [(3, "It selects no region of the image.")]


@settings(max_examples=150)
@given(
    arrays(
        np.int64,
        st.tuples(st.integers(1, 9), st.integers(1, 9)),
        elements=st.integers(0, 2),
        fill=st.nothing(),
    ),
    st.integers(1, 4),
)
def test_tracing_gives_one_valid_polygon_for_each_region_however_the_bands_fall(mask, bands):
    regions = list(tracing.trace(np.array_split(mask, min(bands, len(mask))), ignored=0))
    painted = np.zeros_like(mask)
    rows, columns = np.indices(mask.shape) + 0.5
    for value, polygon in regions:
        assert polygon.is_valid and polygon.geom_type == "Polygon"
        painted += value * shapely.contains_xy(polygon, columns, rows)
    assert (painted == mask).all()
    assert sum(polygon.area for _, polygon in regions) == np.count_nonzero(mask)
    assert len(regions) == sum(ndimage.label(mask == value)[1] for value in (1, 2))


def test_a_busy_mask_is_traced_in_parts_and_noise_is_refused(monkeypatch):
    board = np.indices((20, 20)).sum(axis=0) % 2
    monkeypatch.setattr(tracing, "EDGES_AT_ONCE", 100)
    assert len(list(tracing.trace([board], ignored=0))) == 200
    monkeypatch.setattr(tracing, "MAX_EDGES", 500)
    with pytest.raises(UserError, match="limit"):
        list(tracing.trace([board], ignored=0))


@pytest.mark.parametrize(
    ("mode", "name", "key"),
    [
        ("L", "m.png", "7"),
        ("P", "m.png", "7"),
        ("I;16", "m.tif", "7"),
        ("I;16", "m.png", "7"),
        ("F", "m.tif", "7"),
        ("RGB", "m.png", "#C80000"),
        ("RGBA", "m.png", "#c80000"),
    ],
)
def test_a_mask_of_any_type_and_resolution_covers_the_slide(tmp_path, mode, name, key):
    values = np.zeros((10, 20), np.uint8)
    values[2:4, 5:10] = 7
    image = Image.fromarray(values)
    if mode in ("P", "RGB", "RGBA"):
        image.putpalette([0, 0, 0, *range(18), 200, 0, 0])
    image.convert(mode).save(tmp_path / name)
    saved(tmp_path, {"classes": {key: "Epidermis"}}, "m.json")
    contents = reading.read(tmp_path / name, FRAME)
    placing.place(contents, FRAME, "", "", None)
    [shape] = contents.features
    assert (shape.label, shape.geometry.bounds, shape.geometry.area) == (
        "Epidermis",
        (500, 200, 1000, 400),
        100_000,
    )


def test_a_mask_of_other_proportions_or_cut_short_is_refused(tmp_path):
    Image.fromarray(np.arange(90_000).reshape(300, 300).astype(np.uint8) // 128).save(
        path := tmp_path / "m.png"
    )
    with pytest.raises(placing.NeedsChoice, match="300 by 300"):
        placing.place(reading.read(path, FRAME), FRAME, "", "", None)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(UserError, match="cut short"):
        reading.read(path, FRAME)
