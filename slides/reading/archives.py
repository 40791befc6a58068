"""Unpacking zipped slides without trusting the archive."""

import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from slides.reading.errors import SlideError, naming_a_full_disk, require_file

MAX_FILES = 20_000
MAX_DEPTH = 16
MAX_BYTES = 500 << 30
MAX_RATIO = 100
"""Scans hardly compress. An uncompressed TIFF that is mostly glass reaches about 20."""
_HARMLESS_BYTES = 32 << 20
_SPARE_BYTES = 256 << 20
"""Left free, so that the database can still write."""
_CHUNK = 4 << 20


def extract_archive(archive: Path, folder: Path, progress: Callable[[float], None]) -> None:
    """Unpack a zip into `folder`, which is new or empty: whole or not at all. `progress` may raise."""
    require_file(archive)
    try:
        with naming_a_full_disk(), zipfile.ZipFile(archive) as opened:
            members = _checked_members(opened, archive.stat().st_size)
            total = sum(member.file_size for member in members)
            folder.parent.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(folder.parent).free < total + _SPARE_BYTES:
                raise SlideError(
                    f"The server's disk is too full to unpack this archive's {total / 1e6:,.0f} MB. "
                    "Free some space and try again."
                )
            with tempfile.TemporaryDirectory(prefix=".unpacking", dir=folder.parent) as staging:
                content = Path(staging) / "content"
                content.mkdir()
                _unpack(opened, members, content, lambda done: progress(done / total))
                progress(1)
                content.replace(folder)
    except NotImplementedError as error:
        raise SlideError(
            "The archive uses an unusual kind of compression. Zip it again with Deflate."
        ) from error
    except (zipfile.BadZipFile, EOFError, UnicodeError, zlib.error) as error:
        raise SlideError("The archive is truncated or damaged, or is not a zip. Upload it again.") from error


def _checked_members(archive: zipfile.ZipFile, size: int) -> list[zipfile.ZipInfo]:
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise SlideError(f"The archive holds more than {MAX_FILES:,} files. Split it into several.")
    for member in members:
        # The Windows reading of a name knows both kinds of slash, and drive letters.
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise SlideError("The archive holds a path that leads outside its folder. Zip the slides again.")
        if len(name.parts) > MAX_DEPTH or any(len(part.encode()) > 255 for part in name.parts):
            raise SlideError("The archive's folders are nested too deeply, or a name is too long.")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise SlideError("The archive holds a symbolic link. Zip the files themselves.")
        if member.flag_bits & 1:
            raise SlideError("The archive is encrypted. Zip the slides again without a password.")
        # zipfile bounds the memory of no other method.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError
    total = sum(member.file_size for member in members)
    if total > min(MAX_BYTES, max(_HARMLESS_BYTES, size * MAX_RATIO)):
        raise SlideError(
            f"The archive would unpack to {total / 1e6:,.0f} MB, like an archive bomb. The limit is "
            f"{MAX_RATIO} times its own size, and {MAX_BYTES >> 30} GB. Upload the slides unzipped."
        )
    return [member for member in members if not member.filename.endswith(("/", "\\"))]


def _unpack(
    archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], folder: Path, report: Callable[[int], None]
) -> None:
    done = 0
    for member in members:
        target = folder.joinpath(*PureWindowsPath(member.filename).parts)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            # zipfile reads no further than the size that was checked.
            with archive.open(member) as packed, target.open("xb") as unpacked:
                while chunk := packed.read(_CHUNK):
                    done += unpacked.write(chunk)
                    report(done)
        except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
            raise SlideError("The archive holds two entries of one name. Zip the slides again.") from error
