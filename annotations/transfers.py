"""Where uploaded annotation files wait for their job, and finished exports for their download."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from django.conf import settings

KEPT_SECONDS = 24 * 3600


def folder_of(key: UUID | str) -> Path:
    return Path(settings.HOME, "transfers", str(key))


def new_folder(key: UUID | str) -> Path:
    """Also clears away those that are a day old."""
    folder = folder_of(key)
    for other in folder.parent.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - other.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
