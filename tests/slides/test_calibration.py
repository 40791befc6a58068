import pytest

from slides.importing import add_slide
from tests.slides.case_rows import add_case, send
from tests.slides.slide_files import picture, write_tiled

UNCALIBRATED = {"mpp_x": None, "mpp_y": None}


@pytest.fixture
def expert(cast, as_user):
    return as_user(cast.expert)


@pytest.fixture
def scan(project, tmp_path):
    def add(name="a", **options):
        return add_slide(project, write_tiled(tmp_path / f"{name}.tif", picture(300, 250), **options))[0]

    return add


@pytest.mark.parametrize(
    "tags",
    [
        {},
        {"resolution": (72, 72), "resolutionunit": "INCH"},
        {"resolution": (10, 10), "resolutionunit": "CENTIMETER"},
    ],
    ids=["no resolution", "72 dpi", "10 px/cm"],
)
def test_a_missing_or_absurd_scale_gives_no_millimetres_until_it_is_set(scan, expert, tags):
    slide = scan(mpp=None, **tags)

    def areas():
        return [piece["area_mm2"] for piece in expert.get(f"/api/slides/{slide.pk}/slices/").json()["slices"]]

    assert expert.get(f"/slides/{slide.pk}/").status_code == 200
    assert "Uncalibrated" in expert.get(f"/cases/{slide.case_id}/").text
    assert areas() == [None]
    assert send(expert, "put", f"/api/slides/{slide.pk}/scale/", mpp_x=" 0,5 ").json()["mpp"] == [0.5, 0.5]
    assert "Uncalibrated" not in expert.get(f"/cases/{slide.case_id}/").text
    assert areas() == [pytest.approx(0.15 * 0.125, rel=0.05)]
    assert expert.delete(f"/api/slides/{slide.pk}/scale/").json()["mpp"] is None


def test_each_axis_can_be_set_and_the_files_scale_comes_back(scan, expert):
    url = f"/api/slides/{scan(mpp=0.5).pk}/scale/"
    assert send(expert, "put", url, mpp_x=0.25, mpp_y="0.26").json()["mpp"] == [0.25, 0.26]
    restored = expert.delete(url).json()
    assert (restored["mpp"], restored["scale_entered"]) == ([0.5, 0.5], False)


@pytest.mark.parametrize(
    "typed", ["", "0", "-0.5", "0.049", "40", "nan", "inf", "1,000.5", "half", None, [1]]
)
def test_an_impossible_scale_is_refused(project, expert, typed):
    slide = add_case(project, "A").slides.get()
    assert send(expert, "put", f"/api/slides/{slide.pk}/scale/", mpp_x=typed).status_code == 400
    assert project.slides.get().mpp == (1, 1)


@pytest.mark.parametrize(
    ("options", "scales"),
    [({}, [0.25, 2, 1]), ({"replace": "entered"}, [0.25, 0.25, 1]), ({"replace": "all"}, [0.25] * 3)],
)
def test_a_bulk_calibration_overwrites_only_what_it_is_told_to(project, expert, options, scales):
    case = add_case(project, "A", slides=[UNCALIBRATED, {"mpp_x": 2, "scale_entered": True}, {}])
    add_case(project, "B", slides=[UNCALIBRATED])
    done = send(
        expert, "post", f"/api/projects/{project.pk}/scales/", cases=[case.pk], mpp_x="0,25", **options
    )
    assert [slide.mpp_x for slide in project.slides.order_by("name")] == [*scales, None]
    assert done.json() == {"changed": scales.count(0.25), "kept": 3 - scales.count(0.25)}


def test_a_bulk_calibration_keeps_to_its_filter_and_project(project, cast, expert):
    add_case(project, "A", site="Back", slides=[UNCALIBRATED, {**UNCALIBRATED, "stain": "SOX10"}])
    add_case(project, "B", slides=[UNCALIBRATED])
    foreign = add_case(cast.outsider.memberships.get().project, "C", slides=[UNCALIBRATED])
    url = f"/api/projects/{project.pk}/scales/"
    assert send(expert, "post", url, mpp_x=0.5).status_code == 400
    for cases in ([], [foreign.pk]):
        assert send(expert, "post", url, mpp_x=0.5, cases=cases).json()["changed"] == 0
    send(expert, "post", url, mpp_x=0.5, filter={"q": "back", "stain": "H&E", "scale": "uncalibrated"})
    assert [slide.name for slide in project.slides.exclude(mpp_x=None)] == ["A-0"]


def test_many_slides_go_back_to_their_files_scales_or_none_does(project, scan, expert):
    scan("a", mpp=0.5)
    path = scan("b", mpp=None).source_path
    url = f"/api/projects/{project.pk}/scales/"
    send(expert, "post", url, mpp_x=2, filter={}, replace="all")
    away = path.rename(path.with_suffix(".away"))
    assert (
        "b.tif: The slide's file has gone" in send(expert, "post", f"{url}undo/", filter={}).json()["detail"]
    )
    assert [slide.mpp_x for slide in project.slides.all()] == [2, 2]
    away.rename(path)
    assert send(expert, "post", f"{url}undo/", filter={}).json() == {"changed": 2, "kept": 0}
    assert [slide.mpp_x for slide in project.slides.order_by("name")] == [0.5, None]
