"""A study as a zip of tidy, pseudonymous files. It is made as it is sent, one reading at a time."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import orjson
import shapely
from numpy.lib.recfunctions import structured_to_unstructured

from annotations.formats.table import as_text
from studies.analysis import dictionary
from studies.analysis.odds import Result, fit_family, fit_model
from studies.analysis.plan import Plan
from studies.analysis.r_script import r_script
from studies.analysis.variables import Record, StudyData
from studies.models import SlideViewing, Study, Track
from studies.tracks import visits_of
from studies.viewing import Event, Floats, zooms

_CHUNK_BYTES = 2**18
_EVENT = np.dtype([(name, "<f8") for name in Event._fields])
_MODEL_COLUMNS = {
    "model": "The variable that the model is about.",
    "formula": "The model, in lme4's notation.",
    "readings": "The readings that it was fitted to.",
    "status": "ok, or a reason for caution: singular, many_missing, too_little_data or no_estimate.",
    "variable": "The column of readings.csv that this row's odds ratio is for.",
    "unit": "The rise or the comparison that the odds ratio is for.",
    "odds_ratio": "Of a correct diagnosis.",
    "low": "The lower 95% limit, which allows for the numbers of readers and cases.",
    "high": "The upper 95% limit.",
    "df": "The degrees of freedom of Student's t, for the limits and the p-value.",
    "p": "Two-sided. Empty with too little data.",
    "p_adjusted": "The same after Holm's adjustment over the viewing measures.",
    "notes": "What the status means, and what was left out.",
}


def export(study: Study, data: StudyData, plan: Plan) -> Iterator[bytes]:
    columns = dictionary.columns(data.questions) | {"models.csv": _MODEL_COLUMNS}
    viewing, aid = fit_family(plan.viewing), fit_model(plan.aid) if plan.aid else None
    tracked = [record for record in data.records if record["track"]]
    numbers = {
        slide: number
        for slides in study.cases.values_list("slides", flat=True)
        for number, slide in enumerate(slides, 1)
    }
    meanings = [(file, *column) for file, own in columns.items() for column in own.items()]
    bodies: dict[str, Iterable[bytes]] = {
        "readings.csv": (_lines([[each[name] for name in columns["readings.csv"]]]) for each in data.records),
        "models.csv": [_lines(_model_rows([*viewing, *([aid] if aid else [])]))],
        "rois.csv": _rois(study, data, numbers),
        "views.csv": (_views(record, numbers) for record in tracked),
        "events.csv": _events(study, tracked, numbers),
    }
    files = {
        "dictionary.csv": _with_header(["file", "column", "meaning"], [_lines(meanings)]),
        "refit.R": [r_script(plan, viewing, aid).encode()],
        **{name: _with_header(columns[name], body) for name, body in bodies.items()},
    }
    return _zipped(files)


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()


def _with_header(names: Iterable[str], body: Iterable[bytes]) -> Iterator[bytes]:
    # Without the mark, Excel takes the file for another encoding.
    yield codecs.BOM_UTF8 + _lines([names])
    yield from body


def _number_lines(record: Record, more: list[int], numbers: Floats) -> bytes:
    """JSON's numbers are CSV's too, and orjson writes them exactly, many times faster than `csv`."""
    if not len(numbers):
        return b""
    start = _lines([[*(record[name] for name in dictionary.KEYS), record["simulated"], *more, None]]).rstrip()
    rows = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    return start + rows.replace(b"null", b"").replace(b".0,", b",").replace(b"],[", b"\r\n" + start) + b"\r\n"


def _views(record: Record, numbers: dict[str, int]) -> bytes:
    parts = [
        np.column_stack(
            [
                np.full(len(each.views), numbers.get(str(each.slide_id), 1)),
                structured_to_unstructured(each.views),
                zooms(each.views, each.mpp),
            ]
        )
        for each in SlideViewing.objects.filter(track=record["track"])
        if len(each.views)
    ]
    if not parts:
        return b""
    rows = np.concatenate(parts)
    return _number_lines(record, [], rows[rows[:, 2].argsort()])


def _events(study: Study, records: list[Record], numbers: dict[str, int]) -> Iterator[bytes]:
    viewings = SlideViewing.objects.filter(track__reading__study=study)
    scales: dict[Any, float] = {
        (track, slide): mpp for track, slide, mpp in viewings.values_list("track", "slide", "mpp")
    }
    for record in records:
        for at, (slide, events) in enumerate(visits_of(Track(pk=record["track"]))):
            zoom = zooms(events.view(_EVENT).ravel(), scales.get((record["track"], slide)))
            yield _number_lines(record, [numbers.get(str(slide), 1), at], np.column_stack([events, zoom]))


def _rois(study: Study, data: StudyData, numbers: dict[str, int]) -> Iterator[bytes]:
    def lines(case: str, reading: int | None, rois: dict[str, list[Any]]) -> bytes:
        return _lines(
            [case, reading, numbers.get(slide, 1), shapely.geometry.shape(roi).wkt]
            for slide, own in rois.items()
            for roi in own
        )

    for case in study.cases.iterator():
        yield lines(str(case), None, case.rois)
    records = {record["id"]: record for record in data.records}
    for pk, rois in study.readings.values_list("pk", "rois").iterator():
        if record := records.get(pk):
            yield lines(record["case"], record["reading"], rois)


def _model_rows(results: list[Result]) -> Iterator[list[Any]]:
    for result in results:
        shared: dict[str, Any] = asdict(result) | {"model": result.name, "notes": " ".join(result.notes)}
        for term in shared["terms"] or [{}]:
            yield [(shared | term).get(name) for name in _MODEL_COLUMNS]


class _Pipe(io.RawIOBase):
    """`zipfile` writes a stream to anything that cannot seek."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: Any) -> int:
        self.waiting += data
        return len(data)

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken


def _zipped(files: dict[str, Iterable[bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in files.items():
            with archive.open(name, "w", force_zip64=name in ("views.csv", "events.csv")) as file:
                for piece in pieces:
                    file.write(piece)
                    if len(pipe.waiting) > _CHUNK_BYTES:
                        yield pipe.take()
    yield pipe.take()
