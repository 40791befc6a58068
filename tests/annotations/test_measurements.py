import base64
import csv
import re
from io import BytesIO
from uuid import uuid4

import numpy as np
import pytest
import shapely
from django.urls import reverse
from PIL import Image
from shapely import LineString, MultiLineString, MultiPoint, Point

from annotations.exporting import export_slide
from annotations.geometry import write_geometry
from annotations.models import Review, Shape
from annotations.operations import Change, add_in_bulk, apply
from annotations.opinions import save_opinion
from annotations.skin.snapshots import WIDTH, take_snapshot
from skinapp.demo_measurements import measurement_shapes
from slides.models import Slide
from slides.reading import open_slide


def draw(slide, user, geometry, kind="mark", code=None, note="", **details):
    label = code and slide.project.labels.get(code=code)
    shape = Shape(
        uid=uuid4(), kind=kind, label=label, geometry=write_geometry(geometry), details=details, note=note
    )
    add_in_bulk(slide, user, [shape])
    return shape


def depth(pixels):
    return MultiLineString([[(0, 100), (600, 100)], [(300, 100), (300, 100 + pixels)]])


def gap(pixels):
    return LineString([(0, 0), (pixels, 0)])


@pytest.fixture
def twin(slide):
    """Another slide of the same case."""
    twin = Slide.objects.get(pk=slide.pk)
    twin.pk, twin.name = uuid4(), "Level 2"
    twin.save(force_insert=True)
    return twin


@pytest.fixture
def values(slide, cast, as_user):
    """`values()` reads the case's measurements, and `values(ulceration=…)` first states a finding."""

    def ask(user=cast.expert, **findings):
        client, url = as_user(user), reverse("api-measurements", args=[slide.case_id])
        response = client.patch(url, findings, "application/json") if findings else client.get(url)
        assert response.status_code == 200, response.text
        return response.json()

    return ask


@pytest.fixture
def report(slide, cast, as_user):
    return lambda user=cast.expert: as_user(user).get(reverse("case-report", args=[slide.case_id])).text


def test_nothing_is_assumed_of_a_case_that_nobody_measured(values):
    found = values()
    assert (found["breslow"], found["t_category"], found["mitoses"], found["margins"]) == (
        None,
        None,
        None,
        [],
    )
    assert values(no_thickness="in_situ")["t_category"] == "Tis"
    assert values(no_thickness="not_assessable")["t_category"] == "TX"
    assert values(no_mitoses="yes")["no_mitoses_by"] == "expert"


def test_the_case_takes_the_thickest_slide_and_unknown_ulceration_is_not_absent(slide, twin, cast, values):
    draw(slide, cast.expert, depth(740), "breslow")
    assert values()["t_category"] == "T1"
    assert values(ulceration="absent")["t_category"] == "T1a"
    draw(twin, cast.admin, depth(2050), "breslow")
    found = values(ulceration="present")
    assert found["t_category"] == "T3b"
    assert [found["breslow"][key] for key in ("mm", "slide_name", "by")] == [2.1, "Level 2", ["admin"]]
    draw(slide, cast.expert, depth(500), "breslow", at_least=True)
    found = values(ulceration=None)
    assert (found["breslow"]["text"], found["t_category"]) == ("at least 2.1 mm", "at least T3")


def test_values_follow_the_geometry_and_the_current_scale(slide, cast, values):
    shape = draw(slide, cast.expert, depth(1000), "breslow")
    moved = {"kind": "breslow", "geometry": write_geometry(depth(3200))}
    apply(slide, cast.admin, uuid4(), [Change(shape.uid, shape.operation_id, moved)])
    assert [values()["breslow"][key] for key in ("mm", "by")] == [3.2, ["expert", "admin"]]
    Slide.objects.update(mpp_x=0.5, mpp_y=0.25)
    assert values()["breslow"]["mm"] == 0.8
    Slide.objects.update(mpp_x=None, mpp_y=None)
    draw(slide, cast.expert, Point(5, 5), code="MIT")
    found = values()
    assert (len(found["problems"]), found["mitoses"]) == (1, None)
    assert (found["breslow"], found["t_category"], found["problems"][0]["needs_scale"]) == (None, "TX", True)


def test_the_case_takes_the_closest_of_each_margin(slide, twin, cast, values):
    for place, pixels in ((slide, 900), (twin, 450)):
        draw(place, cast.expert, gap(pixels), "margin", margin="deep", disease="invasive")
    draw(slide, cast.expert, gap(20), "margin", margin="peripheral", disease="in_situ")
    assert [one["text"] for one in values()["margins"]] == ["clear by under 0.1 mm", "0.5 mm"]
    draw(twin, cast.expert, Point(5, 5), "margin", margin="peripheral", disease="in_situ", involved=True)
    assert [(one["involved"], one["mm"]) for one in values()["margins"]] == [(True, None), (False, 0.5)]


def test_shapes_that_cannot_be_read_are_reported_and_qualify_the_category(slide, cast, values, report):
    draw(slide, cast.expert, depth(900), "breslow")
    odd = [
        draw(slide, cast.expert, shapely.box(0, 0, 9, 9), "breslow"),
        draw(slide, cast.expert, gap(50), "margin", margin={"deep": 1}),
        draw(slide, cast.expert, shapely.box(0, 0, 9, 9), code="MIT"),
    ]
    found = values(no_thickness="in_situ", no_mitoses="yes")
    assert [problem["shape"] for problem in found["problems"]] == [str(shape.uid) for shape in odd]
    assert (found["t_category"], found["no_mitoses_by"]) == ("at least T1b", None)
    assert "but one has been measured" in found["warnings"][0]
    assert report().count("is left out") == 3


def test_mitoses_come_from_everyones_points_less_the_epidermis_and_its_children(slide, cast, values):
    slide.slices.all().delete()
    draw(slide, cast.expert, MultiPoint([(50, 50), (300, 300), (400, 300), (700, 700)]), code="MIT")
    draw(slide, cast.admin, Point(302, 303), code="MIT")
    for imported in (Point(697, 700), Point(703, 700)):
        draw(slide, None, imported, code="MIT")
    draw(slide, cast.admin, Point(500, 300), code="MEL")
    draw(slide, cast.admin, shapely.box(0, 0, 100, 100), code="EPN")
    draw(slide, cast.admin, shapely.box(200, 200, 600, 600), code="DMN-M")
    found = values()["mitoses"]
    assert [found[key] for key in ("text", "epidermal", "repeated")] == ["3 per mm²", 1, 3]
    found = values(tumour_outlined="yes")["mitoses"]
    assert [found[key] for key in ("text", "tumour_mm2", "by")] == [
        "2 in all the tumour",
        0.16,
        ["admin", "expert"],
    ]


def test_the_latest_statement_counts_and_disagreement_is_shown(cast, values):
    values(cast.admin, ulceration="present")
    found = values(ulceration="absent")
    assert found["findings"]["ulceration"] == {"value": "absent", "by": "expert"}
    assert found["warnings"] == ["admin stated that ulceration is present."]


@pytest.mark.parametrize(
    "body", [{}, {"ulceration": "maybe"}, {"ulcer": "present"}, {"ulceration": True}, []]
)
def test_an_unknown_statement_is_refused(slide, cast, as_user, body):
    url = reverse("api-measurements", args=[slide.case_id])
    assert as_user(cast.expert).patch(url, body, "application/json").status_code == 400


def test_a_blinded_expert_gets_nothing_of_the_others_work(project, slide, cast, values, report):
    slide.case.diagnosis = project.diagnoses.get(name="Melanoma in situ")
    slide.case.save()
    draw(slide, cast.admin, depth(2500), "breslow")
    draw(slide, cast.admin, gap(700), "margin", margin="deep", disease="invasive")
    draw(slide, cast.admin, shapely.box(0, 0, 900, 900), code="EP")
    draw(slide, cast.admin, shapely.box(0, 0, 300, 300), "roi", note="Pagetoid spread")
    values(cast.admin, ulceration="present")
    secrets = ["Melanoma in situ", "2.5 mm", "0.7 mm", "Pagetoid spread", ">present<", ">admin<"]
    assert [secret for secret in secrets if secret in report()] == secrets

    review = Review.objects.create(project=project, case=slide.case, independent=True)
    review.assignments.create(project=project, user=cast.expert)
    draw(slide, cast.expert, depth(500), "breslow")
    draw(slide, cast.expert, Point(400, 400), code="MIT")
    found = values()
    assert (found["t_category"], found["margins"], found["mitoses"]["count"]) == ("T1", [], 1)
    assert "admin" not in str(values(ulceration="absent"))
    page = report()
    assert [secret for secret in secrets if secret in page] == []


def test_the_report_holds_the_values_and_a_picture_of_each(project, slide, synthetic, cast, values, report):
    add_in_bulk(slide, cast.admin, measurement_shapes(slide, synthetic.truth))
    draw(slide, cast.expert, synthetic.truth.roi, "roi", note="<script>")
    save_opinion(
        cast.expert, slide.case, {"diagnosis": project.diagnoses.get(name=synthetic.truth.diagnosis)}
    )
    found, page = values(ulceration="absent"), report()
    titles = re.findall(r'role="img" aria-label="([^":]+)', page)
    assert titles[:4] == [
        "Overview",
        "Breslow thickness",
        "Peripheral margin, invasive",
        "Deep margin, invasive",
    ]
    assert titles[-1] == "Region of interest 1"
    assert found["breslow"]["mm"] == synthetic.truth.breslow_mm
    for text in (
        found["breslow"]["text"],
        ">T1a<",
        "MPATH-Dx 2.0 class III",
        "Synthetic",
        "not a medical device",
    ):
        assert text in page
    assert "&lt;script&gt;" in page


def test_a_missing_file_costs_the_pictures_and_not_the_report(slide, cast, report):
    draw(slide, cast.expert, depth(1200), "breslow")
    Slide.objects.update(source="gone.tif")
    page = report()
    assert "1.2 mm" in page and page.count("There is no picture") == 2


def test_a_snapshot_keeps_shapes_pixels_and_scale_bar_together_with_unequal_scales(synthetic):
    box = shapely.box(300, 400, 700, 600)
    with open_slide(synthetic.path) as reader:
        shot = take_snapshot(reader, (1, 2), box, [("roi", box)])
        expected = reader.read(300, 400, 40, 40, (10, 5))
    corners = np.array(re.findall(r"([\d.]+),([\d.]+)", shot.paths[0][1]), float)
    assert (shot.bar_text, shot.bar_width <= WIDTH / 4) == ("100 µm", True)
    assert np.ptp(corners, axis=0) == pytest.approx([4 * shot.bar_width] * 2, abs=2)
    picture = Image.open(BytesIO(base64.b64decode(shot.jpeg_base64)))
    shown = picture.resize((40, 40), Image.Resampling.BILINEAR, (*corners.min(axis=0), *corners.max(axis=0)))
    assert expected.std() > 10
    assert np.abs(np.asarray(shown, int) - expected).mean() < 4


def test_a_mitosis_counts_where_dermis_was_painted_over_a_stray_mark_of_epidermis(slide, cast, values):
    draw(slide, cast.expert, MultiPoint([(50, 50), (50, 150), (50, 250)]), code="MIT")
    draw(slide, cast.expert, shapely.box(0, 0, 100, 100), code="DE")
    draw(slide, cast.expert, shapely.box(0, 0, 100, 200), code="EP")
    assert values()["mitoses"]["count"] == 1
    draw(slide, cast.expert, shapely.box(0, 100, 100, 300), code="DMN-M")
    mitoses = values()["mitoses"]
    assert (mitoses["count"], mitoses["epidermal"]) == (2, 1)


def test_the_measurements_table_gives_the_thickness_and_not_the_length_of_the_trace(slide, cast, tmp_path):
    draw(slide, cast.expert, depth(750), "breslow")
    draw(slide, cast.expert, gap(300), "breslow")
    draw(slide, cast.expert, gap(200), "margin", margin="deep", disease="invasive")
    export_slide(slide, None, "csv", tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        lengths = [(row["length_um"], row["length_px"]) for row in csv.DictReader(file)]
    assert lengths == [("750.0", "750.0"), ("", ""), ("200.0", "200.0")]
