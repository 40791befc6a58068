from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workspace.models import Queue


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: Queue
    function: Callable[..., Any]


KINDS: dict[str, JobKind] = {}


def job(name: str, queue: Queue) -> Callable[[Callable[..., Any]], JobKind]:
    """Register a function as a kind of job. The name is stored, so it must not change."""

    def register(function: Callable[..., Any]) -> JobKind:
        KINDS[name] = JobKind(name, queue, function)
        return KINDS[name]

    return register
