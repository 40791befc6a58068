"""Why a slide cannot be read. Libraries' own messages are never passed on: they hold file names."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workspace.errors import DISK_FULL, UserError

TRUNCATED = "The file is truncated: it ends before its image does. Copy or upload it again."
DAMAGED = "The file is damaged or uses a variant of its format that cannot be read. Export it again."
NOT_A_SLIDE = "This is not a slide. Use a scanner's file, or a TIFF, OME-TIFF, PNG or JPEG image."
OUTSIDE_FOLDER = "This slide's index names a file outside its folder. Export the slide again."


class SlideError(UserError):
    """The message names the cause, and never a path or a file name."""


class DamagedRegion(SlideError):
    def __init__(self) -> None:
        super().__init__("This part of the slide is damaged in the file. Copy or scan the slide again.")


class SlideGone(SlideError):
    def __init__(self) -> None:
        super().__init__(
            "The slide's file has gone: it was moved or deleted, or its disk is not connected. "
            "Ask the server's operator to put it back."
        )


def require_file(path: Path) -> None:
    try:
        with path.open("rb") as file:
            empty = not file.read(1)
    except PermissionError as error:
        raise SlideError("The server may not read this file. Change its permissions.") from error
    except IsADirectoryError as error:
        raise SlideError(NOT_A_SLIDE) from error
    except OSError as error:
        raise SlideGone from error
    if empty:
        raise SlideError("The file is empty. Copy or upload it again.")


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise SlideError(DISK_FULL) from error
        raise
