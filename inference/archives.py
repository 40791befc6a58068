"""A model as a zip file: `manifest.json`, and its safetensors and JSON files under `model/`.

An archive comes from outside, so nothing in it is trusted: not its sizes, names or contents.
"""

import json
import re
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, NoReturn

from safetensors import SafetensorError, safe_open

from workspace.errors import UserError

FORMAT = "skinapp-model"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_FILES = 500
MAX_BYTES = 4 * 2**30
MAX_JSON_BYTES = 16 * 2**20
MAX_MANIFEST_BYTES = 2**20
# Weights hardly compress.
MAX_RATIO = 20
FILE_NAME = re.compile(r"model/(\w[\w -]{0,99}/){0,4}\w[\w .-]{0,99}\.(safetensors|json)", re.ASCII)
NOT_A_MODEL = "This file is not a model exported by skinapp, or it is damaged. Export it again."


def write_archive(out: IO[bytes], manifest: dict[str, Any], folder: Path) -> None:
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(MANIFEST),
            json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION} | manifest),
        )
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if path.suffix in (".safetensors", ".json") and "private" not in name.parts[:-1]:
                archive.write(path, f"model/{name.as_posix()}")


class ModelArchive:
    """Opening one checks its list of files and reads `manifest`. Nothing is unpacked until `unpack`."""

    # What zipfile, zlib, json and safetensors raise on damaged input.
    _DAMAGE = (
        *(zipfile.BadZipFile, NotImplementedError, EOFError, zlib.error, OverflowError),
        *(ValueError, RecursionError, SafetensorError),
    )

    def __init__(self, file: IO[bytes]) -> None:
        size = file.seek(0, 2)
        try:
            self._zip = zipfile.ZipFile(_SmallReads(file))
            entries = [entry for entry in self._zip.infolist() if not entry.filename.endswith("/")]
            self._files = [entry for entry in entries if entry.filename != MANIFEST]
            if len(entries) - len(self._files) != 1:
                raise UserError(NOT_A_MODEL)
            _check_entries(entries, size)
            with self._zip.open(MANIFEST) as text:
                manifest = json.loads(text.read(MAX_MANIFEST_BYTES), parse_constant=_refuse_constant)
            # The database can store neither half a character nor a null.
            if b"\\u0000" in json.dumps(manifest, ensure_ascii=False).encode():
                raise UserError(NOT_A_MODEL)
        except self._DAMAGE as error:
            raise UserError(NOT_A_MODEL) from error
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise UserError(NOT_A_MODEL)
        if manifest.get("format_version") != FORMAT_VERSION:
            raise UserError(
                "This model was exported in a format that this release of skinapp cannot read. "
                "Bring both installations to the same release."
            )
        self.manifest: dict[str, Any] = manifest

    def unpack(self, folder: Path) -> None:
        try:
            for entry in self._files:
                path = folder / entry.filename.removeprefix("model/")
                path.parent.mkdir(parents=True, exist_ok=True)
                # zipfile stops at the declared size, and checks the sum.
                with self._zip.open(entry) as source, path.open("xb") as target:
                    shutil.copyfileobj(source, target)
                if path.suffix == ".json":
                    json.loads(path.read_bytes())
                else:
                    safe_open(path, framework="numpy")
        except (*self._DAMAGE, FileExistsError) as error:
            raise UserError(NOT_A_MODEL) from error


def _check_entries(entries: list[zipfile.ZipInfo], size: int) -> None:
    if len(entries) > MAX_FILES:
        _refuse_as_large()
    for entry in entries:
        if entry.filename != MANIFEST and not FILE_NAME.fullmatch(entry.filename):
            raise UserError(
                f"The archive holds “{entry.filename[:100]}”, and a model has only safetensors and JSON "
                "files under model/. Export it again, and do not repack it."
            )
        encrypted = entry.flag_bits & 1
        # The other methods unpack a whole block in memory, whatever size was declared.
        known_method = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if encrypted or not known_method or not 0 <= entry.header_offset < size:
            raise UserError(NOT_A_MODEL)
        if entry.filename == MANIFEST and entry.file_size > MAX_MANIFEST_BYTES:
            _refuse_as_large()
    if sum(entry.file_size for entry in entries if entry.filename.endswith(".json")) > MAX_JSON_BYTES:
        _refuse_as_large()
    if sum(entry.file_size for entry in entries) > min(MAX_BYTES, MAX_JSON_BYTES + MAX_RATIO * size):
        _refuse_as_large()
    if not any(entry.filename.endswith(".safetensors") for entry in entries):
        raise UserError(NOT_A_MODEL)


def _refuse_as_large() -> NoReturn:
    raise UserError(
        f"This archive unpacks to more than a model can be: at most {MAX_FILES} files and "
        f"{MAX_BYTES // 2**30} GB, with {MAX_JSON_BYTES // 2**20} MB of JSON. Export the model again."
    )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


class _SmallReads:
    """zipfile reads its whole list of files at once, and would then spend minutes on millions of names."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if size > 2 * MAX_MANIFEST_BYTES:
            _refuse_as_large()
        return self._file.read(size)
