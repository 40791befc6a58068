import json
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from slides.diagnoses.classes import Entry
from slides.models import Slide
from slides.sheets import storage
from slides.sheets.importing import import_sheet
from slides.sheets.report import Choices
from studies.models import Track
from tests.live import Server
from tutoring.models import Course


@pytest.fixture
def add(project):
    """Adds a slide with no file, in a case and a patient of its own."""

    def add_slide(path, split="", diagnosis="", **case):
        name = path.rpartition("/")[2]
        stem = path.partition(".")[0]
        patient = project.patients.create(code=stem, split=split)
        diagnosis = project.diagnoses.filter(name=diagnosis).first()
        case = project.cases.create(name=stem, patient=patient, diagnosis=diagnosis, **case)
        return project.slides.create(case=case, name=name, source=f"/{path}", width=1, height=1, bounds=[])

    return add_slide


@pytest.fixture
def run(project):
    """Imports rows that are separated by " | ", and checks that a refusal changes nothing."""

    def run_import(text, preview=False, **choices):
        before = storage.read_holdings(project)
        report = import_sheet(
            project, text.replace(" | ", "\n").encode(), Choices(**choices), preview=preview
        )
        connection.check_constraints()
        assert report.imported == (not preview and not report.obstacles)
        assert (storage.read_holdings(project) != before) == (report.imported and report.changes_anything)
        return report

    return run_import


def column(field):
    return list(Slide.objects.order_by("name", "source").values_list(field, flat=True))


def obstacles(report):
    return [str(obstacle) for obstacle in report.obstacles]


def test_a_sheet_groups_slides_and_importing_it_again_changes_nothing(project, add, run):
    for name in ["a.svs", "b.ome.tif", "0042.ndpi"]:
        add(name)
    sheet = (
        "Slide,Case,Patient,Dx,Site,Age,Sex,Block,Stain,Notes | "
        r"C:\scans\A.SVS,S1,P1,pT1b,Back,61,F,A1,he,x | b,s1,,,,,,A2,sox10, | 42,S2,p1,BCC,Nose,62,f,,,"
    )
    assert run(sheet, preview=True).changed_cases == 2
    report = run(sheet)
    assert [column.heading for column in report.columns if not column.meaning] == ["Notes"]
    assert column("case__name") == ["S2", "S1", "S1"]
    assert column("case__diagnosis__mpath_1") == ["", "V", "V"]
    assert column("stain") == ["H&E", "H&E", "SOX10"]
    assert (project.cases.count(), project.patients.get().code) == (2, "P1")
    assert not run(sheet).changes_anything


def test_an_empty_cell_erases_nothing_and_a_case_needs_no_slide_column(add, run):
    add("a.svs", diagnosis="Scar", site="Arm", age=40)
    run("case,diagnosis,site,age | A,,n/a,41")
    assert [column(f"case__{f}") for f in ("diagnosis__name", "site", "age")] == [["Scar"], ["Arm"], [41]]


def test_two_ways_of_typing_a_value_are_one_value(project, add, run):
    for name in ["a.svs", "b.svs", "Ze\u0301.svs"]:
        add(name)
    report = run("slide;case;patient;site | a;S;1001;Fe\u0301mur | b;S;1 001;Fémur. | zé;T;1,001; | Total;;;")
    assert (column("case__patient__code"), report.not_found) == (["1001"] * 3, [])


def test_a_diagnosis_without_a_class_takes_the_stage_beside_it(project, add, run):
    add("a.svs")
    run("slide,dx,stage | a,Spitzoid melanoma,pT2a", add=[Entry("Spitzoid melanoma", melanocytic=True)])
    assert column("case__diagnosis__name") == ["Spitzoid melanoma (MPATH-Dx 1 class V)"]


def test_every_problem_is_named_at_once_with_its_rows(add, run):
    for name in "abcd":
        add(f"{name}.svs")
    report = run("slide,case,dx,age | a,S1,BCC,old | b,S1,SCC,old | c,S2,melanoma, | d,S3,Melanoma,5,6")
    assert obstacles(report) == [
        "Row 5: There are more cells than headings. Put text with commas in quotes.",
        "Rows 2-3: The age “old” is not a number of years from 0 to 125.",
        "Rows 2-3: The case “S1” has more than one diagnosis: "
        "“Basal cell carcinoma” and “Squamous cell carcinoma”.",
        "Row 4: “melanoma” does not give the stage.",
    ]


def test_slides_that_are_not_there_yet_are_reported_and_make_no_empty_case(project, add, run):
    add("b.svs")
    report = run("slide,case,dx | a,S1,BCC | b,S1, | c,S2,???")
    assert [str(name) for name in report.not_found] == ["Row 2: a", "Row 4: c"]
    assert project.cases.get().diagnosis.name == "Basal cell carcinoma"
    assert "Add the slides first" in obstacles(run("slide,case | z,S9"))[0]


def test_slides_of_one_name_are_told_apart_by_folder_and_never_guessed(add, run):
    add("x/1.svs")
    add("y/1.svs")
    assert "fits 2 slides" in obstacles(run("slide,block | 1.svs,A"))[0]
    run("slide,block | D:/y/1,A")
    assert column("block") == ["", "A"]


def test_answers_are_remembered_unless_the_text_is_a_hedge(project, add, run):
    for name in "abc":
        add(f"{name}.svs")
    sheet = "slide,dx | a,Rodent ulcer | b,Poroma | c,?MIS"
    report = run(sheet, diagnoses={"rodent ulcer": "BCC", "?MIS": "MIS"}, add=[Entry("Poroma")])
    assert report.new_diagnoses == ["Poroma"]
    assert column("case__diagnosis__name") == ["Basal cell carcinoma", "Poroma", "Melanoma in situ"]
    assert obstacles(run(sheet)) == ["Row 4: “?MIS” is a negation, a hedge or a differential."]
    assert run(sheet, skip_unknown=True).imported


@pytest.mark.parametrize(
    ("sheet", "scheme", "expected"),
    [
        ("class | a,class 3", "2", ("Invasive melanoma, pT1a", "IV", "III")),
        ("class | a,III", "1", ("MPATH-Dx 1 class III", "III", "II")),
        ("MPATH-Dx 2.0 | a,2", "", ("MPATH-Dx 2.0 class II", "", "II")),
        ("class | a,MIS", "", ("Melanoma in situ", "III", "II")),
        ("dx,class | a,melanoma,V", "1", ("Invasive melanoma, pT1b or more", "V", "IV")),
        ("dx,stage | a,LMM,pT1a", "", ("Invasive melanoma, pT1a", "IV", "III")),
        (
            "dx,class | a,moderate atypia,II",
            "2",
            ("Dysplastic nevus, moderate atypia (MPATH-Dx 2.0 class II)", "II", "II"),
        ),
    ],
)
def test_a_class_is_read_in_its_stated_scheme(project, add, run, sheet, scheme, expected):
    add("a.svs")
    run(f"slide,{sheet}", scheme=scheme)
    assert (
        project.cases.values_list("diagnosis__name", "diagnosis__mpath_1", "diagnosis__mpath_2")[0]
        == expected
    )
    assert not run(f"slide,{sheet}", scheme=scheme).changes_anything


@pytest.mark.parametrize(
    ("sheet", "refusal"),
    [
        ("class | a,III", "no stated scheme"),
        ("dx | a,class 3", "no stated scheme"),
        ("MPATH-Dx 2.0 | a,V", "has no class V"),
        ("dx,MPATH-Dx 1 | a,BCC,I", "does not agree"),
        ("dx,class | a,MIS,pT1a", "does not agree"),
        ("dx,diagnosis | a,BCC,SCC", "each mean Diagnosis"),
    ],
)
def test_an_unclear_class_is_refused(add, run, sheet, refusal):
    add("a.svs")
    assert refusal in obstacles(run(f"slide,{sheet}"))[0]


def test_a_class_alone_keeps_a_diagnosis_of_that_class(add, run):
    add("a.svs", diagnosis="Melanoma in situ")
    assert not run("slide,class | a,III", scheme="1").changes_anything


def test_what_was_set_on_a_case_follows_its_slides_and_not_its_name(project, cast, add, run):
    add("1.svs")
    second = add("2.svs", diagnosis="Scar")
    add("3.svs", site="Arm")
    track = Track.objects.create(project=project, case=second.case, user=cast.trainee)
    exercise = project.exercises.create(
        course=Course.objects.create(project=project), case=second.case, number=1
    )
    run("slide,case | 1,1 | 2,1 | 3,2")
    cases = project.cases.order_by("name").values_list("name", "diagnosis__name", "site")
    assert list(cases) == [("1", "Scar", ""), ("2", None, "Arm")]
    for row in (track, exercise):
        row.refresh_from_db()
        assert row.case.name == "1"


def test_cases_are_not_joined_when_something_would_be_lost(project, add, run):
    course = Course.objects.create(project=project)
    for number, slide in enumerate([add("a.svs", diagnosis="Scar"), add("b.svs", diagnosis="Lipoma")]):
        project.exercises.create(course=course, case=slide.case, number=number)
    diagnoses, exercises = obstacles(run("slide,case | a,S | b,S"))
    assert "“Lipoma” and “Scar”" in diagnoses
    assert exercises.startswith("Rows 2-3") and "exercise in the same course" in exercises


def test_a_slide_that_is_split_off_keeps_its_patient(add, run):
    add("a.svs")
    add("b.svs")
    run("slide,case,patient | a,S1,P | b,S1,P")
    run("slide,case | b,S2")
    assert (column("case__name"), column("case__patient__code")) == (["S1", "S2"], ["P", "P"])


def test_a_patient_takes_the_split_of_their_slides_and_two_splits_are_refused(add, run):
    add("a.svs", split="train")
    add("b.svs")
    add("c.svs", split="test")
    run("slide,patient | a,P | b,P")
    assert column("case__patient__split") == ["train", "train", "test"]
    [refusal] = obstacles(run("slide,patient | c,P"))
    assert refusal.startswith("Row 2: The patient “P” would have “c.svs” (test) and “a.svs” (training).")


NAMES = st.sampled_from(["", "0", "1", "2", "S"])
SHEETS = st.dictionaries(st.sampled_from("0123"), st.tuples(NAMES, NAMES), min_size=1)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(["", "", "train", "test"]), min_size=4, max_size=4), st.lists(SHEETS, max_size=3)
)
def test_no_regrouping_changes_a_split_or_leaves_anything_empty(project, add, run, splits, sheets):
    with transaction.atomic():
        for number, split in enumerate(splits):
            add(f"{number}.svs", split=split)
        for rows in sheets:
            sheet = " | ".join(["slide,case,patient", *(",".join([name, *rows[name]]) for name in rows)])
            places = column("case__patient__split")
            if run(sheet).imported:
                after = column("case__patient__split")
                assert all(old in ("", new) for old, new in zip(places, after, strict=True))
                for name, stated in rows.items():
                    stored = column("case__name")[int(name)], column("case__patient__code")[int(name)]
                    assert all(a in ("", b) for a, b in zip(stated, stored, strict=True))
                assert not project.cases.filter(slides=None) and not project.patients.filter(cases=None)
                again = run(sheet)
                assert again.imported and not again.changes_anything
        transaction.set_rollback(True)


def test_a_training_that_starts_while_the_sheet_is_checked_is_noticed(project, add, monkeypatch):
    add("a.svs", split="train")
    add("b.svs")
    read = storage.read_holdings

    def read_then_place(project):
        holdings = read(project)
        project.patients.filter(code="b").update(split="test")
        return holdings

    monkeypatch.setattr(storage, "read_holdings", read_then_place)
    assert not import_sheet(project, b"slide,patient\na,P\nb,P").imported
    assert project.patients.count() == 2


def test_the_number_of_queries_does_not_grow_with_the_sheet(project, add):
    def queries(count):
        names = [add(f"{uuid4().hex}.svs").name for _ in range(count)]
        rows = "".join(f"\n{name},{count}-{at // 2},P{count}-{at // 4},BCC" for at, name in enumerate(names))
        with CaptureQueriesContext(connection) as captured:
            assert import_sheet(project, f"slide,case,patient,dx{rows}".encode()).imported
        return len(captured)

    assert queries(8) == queries(200)


def test_the_api_refuses_with_the_report_and_takes_the_choices(project, cast, as_user, add):
    add("a.svs")

    def post(**fields):
        file = SimpleUploadedFile("cases.csv", b"Objekt;Befund\na;Poroma")
        url = f"/api/projects/{project.pk}/import-cases/"
        return as_user(cast.expert).post(url, {"file": file, **{k: json.dumps(v) for k, v in fields.items()}})

    columns = {"Objekt": "slide", "B": "diagnosis"}
    assert "No column names the slides" in post().json()["detail"]
    assert post(columns=[1]).status_code == post(add={"name": 1}).status_code == 400
    assert post(columns=columns).json()["questions"][0]["rows"] == [2]
    assert post(columns=columns, add=[{"name": "Poroma"}]).json()["cases"][0]["diagnosis"] == "Poroma"
    assert column("case__diagnosis__name") == ["Poroma"]


def test_the_command_prints_the_cases_or_one_line(home, synthetic, tmp_path):
    server, sheet = Server(home), tmp_path / "cases.csv"
    server.command("import_slides", synthetic.path, "--project", "P")
    sheet.write_text(f"slide,case,patient,class\n{synthetic.path.stem},S1,P1,IV\n")
    refused = server.run("import_cases", sheet, "--project", "P", "--json")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    [case] = server.command("import_cases", sheet, "--project", "P", "--scheme", "1")["cases"]
    assert (case["name"], case["patient"], case["diagnosis"]) == ("S1", "P1", "Invasive melanoma, pT1a")
