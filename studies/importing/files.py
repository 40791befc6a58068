"""The files of an import, loose or in zips, as rows that are read one at a time."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

import charset_normalizer

from slides.sheets.tables import (
    HEADER_WITHIN,
    MAX_BYTES,
    MAX_COLUMNS,
    HeaderScore,
    Row,
    Table,
    read_table,
    require_closed_quotes,
)
from studies.importing.columns import EITHER, LOG
from workspace.errors import UserError

MAX_FILES = 20_000
MAX_TOTAL_BYTES = 4 * 2**30
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
NO_LINE_BREAKS = (
    "Some versions of QuPath export a recording without line breaks: "
    "use its file in the project's recordings folder instead."
)
_SAMPLE_BYTES = 2**14
_LONGEST_LINE = 2**16


class Source(NamedTuple):
    # With the folders that it lies in, which may name a reader.
    name: str
    size: int
    open: Callable[[], IO[bytes]]


def find_sources(paths: Sequence[Path], stack: ExitStack) -> list[Source]:
    """Zips stay open until the stack closes."""
    sources: list[Source] = []
    for path in paths:
        with about(path.name):
            if path.is_dir():
                inside = (each for each in sorted(path.rglob("*")) if each.is_file())
                sources += _tables(
                    [_loose(each, each.relative_to(path.parent).as_posix()) for each in inside]
                )
            elif path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                sources += _tables(
                    [Source(i.filename, i.file_size, partial(archive.open, i)) for i in archive.filelist]
                )
            else:
                sources.append(_loose(path, path.name))
    if len(sources) > MAX_FILES or sum(source.size for source in sources) > MAX_TOTAL_BYTES:
        raise UserError(
            f"An import takes up to {MAX_FILES:,} files and {MAX_TOTAL_BYTES // 2**30} GB, unpacked."
        )
    # An export's views and other results are derived from its events and readings.
    names = {PurePosixPath(source.name).name for source in sources}
    derived = {"views.csv", "models.csv", "rois.csv", "dictionary.csv"} if "events.csv" in names else set()
    return [source for source in sources if PurePosixPath(source.name).name not in derived]


def _loose(path: Path, name: str) -> Source:
    return Source(name, path.stat().st_size, lambda: path.open("rb"))


def _tables(sources: list[Source]) -> list[Source]:
    """Without what macOS and Excel leave lying about."""
    named = ((source, PurePosixPath(source.name)) for source in sources)
    return [s for s, path in named if path.suffix.lower() in TABLES and not path.name.startswith((".", "~$"))]


@contextmanager
def about(name: str) -> Iterator[None]:
    """Name the file in whatever is wrong with it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from None
    except (FileNotFoundError, PermissionError) as error:
        raise UserError(f"{name} cannot be read: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UserError(f"{name} is damaged or has a password. Zip the files again.") from None
    except csv.Error:
        raise UserError(f"{name} opens a quotation mark and does not close it.") from None


def whole_table(source: Source, score: HeaderScore = EITHER.score) -> Table:
    with source.open() as file:
        return read_table(file.read(MAX_BYTES + 1), score=score)


@contextmanager
def streamed(source: Source, score: HeaderScore = EITHER.score) -> Iterator[tuple[list[str], Iterator[Row]]]:
    """The header, and the filled rows under it. Only a workbook is held in memory."""
    with source.open() as file:
        sample = file.read(_SAMPLE_BYTES)
    if sample.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = whole_table(source, score)
        yield table.header, iter(table.rows)
        return
    # A sample may end within a character. UTF-16 needs an even length.
    end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
    whole = sample[: end // 2 * 2] if len(sample) == _SAMPLE_BYTES and end > 0 else sample
    guess = charset_normalizer.from_bytes(
        whole, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    head = io.StringIO(str(guess or ""), newline=None).readlines()[: HEADER_WITHIN * 2]
    candidates = (
        (score(cells), -number, separator)
        for separator in ",;\t|"
        for number, cells in enumerate(csv.reader(head, delimiter=separator))
    )
    best, before, separator = max(candidates, default=((0, 0), 0, ","))
    if guess is None or not any(best):
        yield [], iter(())
        return
    with io.TextIOWrapper(source.open(), guess.encoding, "replace", newline="") as text:
        lines = iter(partial(text.readline, _LONGEST_LINE), "")
        rows = islice(
            enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1), -before, None
        )
        raw = next(rows)[1]
        header = [cell.strip('\ufeff" ') for cell in raw]
        if len(header) > MAX_COLUMNS:
            raise UserError(f"Its first row has more than {MAX_COLUMNS} columns. {NO_LINE_BREAKS}")

        def filled() -> Iterator[Row]:
            for number, cells in rows:
                require_closed_quotes(number, cells, separator)
                if any(cells) and cells[1:] != raw[1:]:
                    yield number, cells

        yield header, filled()


def is_log(header: Sequence[str]) -> bool:
    return len(LOG.known(header) & {"left", "top", "x", "y", "width", "height"}) >= 2
