"""The folder that holds everything an installation stores."""

import os
import secrets
import sys
from pathlib import Path

from filelock import FileLock


def open_home() -> tuple[Path, str]:
    """Return the home and its secret key, making both on first use."""
    home = Path(os.environ.get("SKINAPP_HOME") or "~/.skinapp").expanduser().absolute()
    key = home / "secret_key"
    try:
        # Slides and reports can identify patients, so other accounts on the machine stay out.
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "secret_key.lock"):
            if not key.exists() or not key.stat().st_size:
                key.touch(mode=0o600)
                key.write_text(secrets.token_urlsafe(50))
            return home, key.read_text()
    except OSError as error:
        sys.exit(f"Cannot use {home} as SKINAPP_HOME: {error.strerror}.")
