import errno
import logging
import sqlite3

logger = logging.getLogger(__name__)


class UserError(Exception):
    """A failure whose message is written for the user: it names the cause and what to do."""


DISK_FULL = "The server's disk is full. Free some space and try again; nothing that was saved is harmed."
# The second is what opening a database gives, when the index of its log cannot be made.
_SQLITE_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)


def is_disk_full(error: BaseException | None) -> bool:
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return getattr(error, "sqlite_errorcode", None) in _SQLITE_NO_ROOM or is_disk_full(error.__cause__)


def explain(error: BaseException) -> str | None:
    """The message for a failure that the user can act on, or None for a fault of the program."""
    if isinstance(error, UserError):
        return str(error)
    return DISK_FULL if is_disk_full(error) else None


def describe_fault(error: Exception, work: str) -> str:
    """Log a fault of the program in a worker, and say what the user may know of it."""
    logger.error("%s failed", work, exc_info=error)
    if isinstance(error, MemoryError):
        return "The server ran out of memory."
    return f"An unexpected error ({type(error).__name__}) stopped this. The server's log has the details."
