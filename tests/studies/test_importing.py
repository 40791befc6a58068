import io
import zipfile

import numpy as np
import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from studies import tracks
from studies.importing import logs
from studies.importing.storing import Choices, import_study
from studies.measures import Measures
from studies.models import EventBatch, Study, Track
from studies.simulating import simulate
from studies.tidy import tidy_readings
from tests.studies.running import add_case
from workspace.errors import UserError

READINGS = """Reader,Case,Diagnosis,Reference,Years of experience,Board certified
Müller,S-1,MIS,MIS,12.5,yes
Müller,S-2,T1a,T1b,,
007,S-3,mmd,MMD,2,no
"""
LOG = """Reader,Case,Time (s),X,Y,Width,Height,Zoom
Müller,S-1,0,0,0,1000,800,2.5
7,S-3,0,0,0,1000,800,5
Müller,S-1,1.5,100,200,250,200,10
7,S-3,2,0,0,1000,800,5
Müller,S-1,4,100,200,250,200,10
"""
QUPATH = """Timestamp\tX\tY\tWidth\tHeight\tCanvas width\tCanvas height\t\
Downsample factor\tRotation\tCursor X\tCursor Y\tZ\tT
0\t100\t200\t400\t300\t800\t600\t0.5\t0.0\t\t\t0\t0
1500\t100\t200\t400\t300\t800\t600\t0.5\t0.0\t1,5\t7\t0\t0
2000\t300\t200\t401\t301\t800\t600\t0.5\t1.5707963267948966\t\t\t0\t0
3000\t300\t200\t401\t301\t800\t600\t0.5\t1.5707963267948966\t-1\t-1\t0\t0
"""


@pytest.fixture
def bring(project, tmp_path):
    def run(files, **choices):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        study = Study(project=project, title="Earlier")
        return study, import_study(study, [tmp_path / name for name in files], Choices(**choices))

    return run


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def as_german_excel(text):
    return (
        ("Studie 2019\n\n" + text.replace(",", ";").replace(".", ",") + ";;;\n")
        .replace("\n", "\r\n")
        .encode("cp1252")
    )


@pytest.mark.parametrize(
    "saved", [str.encode, as_german_excel, lambda text: text.replace(",", "\t").encode("utf-16")]
)
def test_readings_and_their_log_become_a_closed_study(bring, saved, monkeypatch):
    monkeypatch.setattr(logs, "ROWS_AT_ONCE", 2)
    study, report = bring({"log.csv": saved(LOG), "readings.csv": saved(READINGS)})
    assert (study.state, study.scheme, report["events"]) == ("closed", "four", 5)
    rows = tidy_readings(study)
    assert [(row.reader, row.set, row.years, row.certified, row.correct) for row in rows] == [
        ("R01", 2, 2, False, True),
        ("R02", 1, 12.5, True, True),
        ("R02", 1, 12.5, True, False),
    ]
    views = tracks.views_of(Track.objects.get(pk=rows[1].track))
    assert [(v["x"], v["y"], v["seconds"], v["zoom"]) for v in views] == [
        (500, 400, 1.5, 2.5),
        (225, 300, 2.5, 10),
    ]
    assert rows[2].track is None


def test_a_file_name_from_macos_finds_its_reader(bring):
    study, _ = bring({"readings.csv": READINGS, "Mu\u0308ller S-2.tsv": QUPATH}, mpp=0.25)
    assert study.readings.get(study_case__code="S-2").track.max_zoom == 80


def test_qupath_recordings_are_known_by_name_and_replay_on_the_projects_slide(bring, project, cast, as_user):
    case = add_case(project)
    sheet = f"pathologist,case id,dx\nAB,{case.name},Melanocytic nevus\nCD,{case.name},BCC\n"
    study, _ = bring(
        {"all.zip": zipped({"a.csv": sheet, f"cd/{case.name}.tsv": QUPATH, "__MACOSX/._a.csv": "x"})}
    )
    assert [row.correct for row in tidy_readings(study)] == [True, False]
    reading = study.readings.get(participant__code="CD")
    views = [
        [v[name] for name in ("seconds", "x", "width", "rotation", "zoom")]
        for v in tracks.views_of(reading.track)
    ]
    assert views == [[2, 300, 400, 0, 40], [1, 500.5, 400, 90, 40]]
    assert reading.track.scanning_percent == 50
    assert as_user(cast.expert).get(reverse("replay-reading", args=[reading.pk])).status_code == 200


def test_an_export_comes_back_with_the_same_answers_and_measures(bring, project, cast, as_user):
    first = simulate(project, readers=2, cases=4, sets=2, design="aided", events=160)
    export = as_user(cast.expert).get(reverse("api-study-export", args=[first.pk]))
    second, report = bring({"export.zip": b"".join(export)})
    assert (second.simulated, second.design, second.scheme, report["events"]) == (True, "aided", "four", 160)
    for was, now in zip(tidy_readings(first), tidy_readings(second), strict=True):
        assert was[2:-1] == now[2:-1]
        measures = [Track.objects.values_list(*Measures._fields).get(pk=row.track) for row in (was, now)]
        assert measures[1] == pytest.approx(measures[0], rel=1e-5)


@pytest.mark.parametrize(
    ("readings", "log", "words"),
    [
        (READINGS, LOG.replace("Time (s)", "Time"), "seconds or in milliseconds"),
        (READINGS, LOG.replace("250,200,10\n7", "0,200,10\n7"), "log.csv: Row 4 of “Width”"),
        (READINGS, LOG.replace("1.5,100", "1.5,left"), "Row 4 of “X” holds “left”"),
        (READINGS, LOG + "7,S-3,1,0,0,90,90,5\n", "backwards at row 7"),
        (READINGS, LOG.replace("S-", "T-"), "No row of the logs"),
        (READINGS, LOG.replace("1000,", "1.000,"), "under 10 pixels"),
        (READINGS.replace("T1a", "Tla"), LOG, "“Tla” has no class"),
        (READINGS, QUPATH, "as in Müller_S-1.tsv"),
        (READINGS, QUPATH.replace("\n", ""), "without line breaks"),
        (READINGS + "7,s-3,MIS,MMD,2,no\n", LOG, "Rows 4 and 5"),
        (READINGS + "8,S-3,MIS,T1a,2,no\n", LOG, "reference of S-3"),
        ("reader,case,diagnosis,reference\nA,B,II,III\n", LOG, "which scheme"),
        ("reader,case,diagnosis,reference,correct\nA,B,MIS,T1a,1\n", LOG, "calls the reading correct"),
        (b"\x89PNG\r\n\x1a\n\0\0", LOG, "neither readings nor"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failed_import_names_the_cause_and_leaves_nothing(bring, monkeypatch, readings, log, words):
    monkeypatch.setattr("studies.importing.storing._TRACKS_AT_ONCE", 1)
    with pytest.raises(UserError, match=words):
        bring({"readings.csv": readings, "log.csv": log})
    assert not any(model.objects.exists() for model in (Study, Track, EventBatch))


@given(st.lists(st.integers(0, 10**7), min_size=1, max_size=9).map(sorted))
def test_every_way_of_writing_a_time_gives_the_same_durations(times):
    start = np.datetime64("2024-03-01T08:00:00.000")
    for heading, write in [
        ("time_ms", str),
        ("Seconds", lambda ms: f"{ms / 1000:.4f}".replace(".", ",")),
        ("timestamp", lambda ms: str(1_700_000_000 + ms / 1000)),
        ("timestamp", lambda ms: f"{start + ms}Z"),
        ("time", lambda ms: (start + 3 * 3_600_000 + ms).item().strftime("%d/%m/%y %I:%M:%S.%f %p")),
        ("time", lambda ms: str(start + ms)[11:]),
    ]:
        rows = enumerate([write(ms), "0", "0", "90", "90", "2"] for ms in times)
        [(_, lines)] = logs.Log([heading, "x", "y", "width", "height", "zoom"]).read(rows)
        assert np.diff(lines["time"]) == pytest.approx(np.diff(times), abs=0.01)


def test_two_diagnoses_outside_the_scheme_do_not_make_a_correct_reading(bring):
    sheet = "reader,case,diagnosis,reference\nA,1,SCC,BCC\nA,2,SCC,MIS\nA,3,MIS,MIS\n"
    study, report = bring({"readings.csv": sheet}, scheme="four")
    assert [row.correct for row in tidy_readings(study)] == [None, False, True]
    assert "has no class: 1." in " ".join(report["notes"])


def test_another_spelling_of_a_reader_does_not_break_their_visit(bring):
    log = LOG.replace("Müller,S-1,1.5", "müller\u200b ,S-1,1.5")
    study, _ = bring({"readings.csv": READINGS, "log.csv": log})
    views = tracks.views_of(study.readings.get(study_case__code="S-1").track)
    assert [(view["visit"], view["seconds"]) for view in views] == [(0, 1.5), (0, 2.5)]
