"""Quick calls to a resident worker, which keeps models in memory between them.

    @service("inference.outline", Resident.OUTLINE)
    def outline(slide: str, x: float) -> list[float]: ...

    outline.ask(slide=slide.pk, x=3)     # waits for the answer
    outline.tell(slide=slide.pk, x=3)    # runs when nobody is waiting for an answer

Parameters and answers are JSON. Unlike a job, a call is not listed, and is not repeated after a crash.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workspace.errors import UserError, describe_fault, explain
from workspace.jobs.broker import wake
from workspace.models import Call, Resident

# Long enough for a worker to start and fetch its model.
PATIENCE = timedelta(minutes=2)
POLL_SECONDS = 0.01
MAX_WAITING = 200


@dataclass(frozen=True)
class Service:
    name: str
    queue: Resident
    function: Callable[..., Any]

    def ask(self, **params: Any) -> Any:
        """Not inside a transaction, which would hide the call from the worker."""
        call = self._send(params, awaited=True)
        row = Call.objects.filter(pk=call.pk)
        answered = row.filter(state=Call.State.ANSWERED).values_list("answer", "error")
        try:
            while not (found := answered.first()):
                if timezone.now() - call.created_at > PATIENCE:
                    raise UserError("The model took too long to answer. Try again in a moment.")
                time.sleep(POLL_SECONDS)
        finally:
            row.delete()
        answer, error = found
        if error:
            raise UserError(error)
        return answer

    def tell(self, **params: Any) -> None:
        """The same call is never waiting twice."""
        if not waiting_calls(self.queue).filter(service=self.name, params=params, awaited=False).exists():
            self._send(params, awaited=False)

    def _send(self, params: dict[str, Any], *, awaited: bool) -> Call:
        if waiting_calls(self.queue).count() >= MAX_WAITING:
            raise UserError("The model is busy with other requests. Try again in a moment.")
        call = Call.objects.create(service=self.name, queue=self.queue, params=params, awaited=awaited)
        transaction.on_commit(lambda: wake(self.queue), robust=True)
        return call


SERVICES: dict[str, Service] = {}


def service(name: str, queue: Resident) -> Callable[[Callable[..., Any]], Service]:
    def register(function: Callable[..., Any]) -> Service:
        SERVICES[name] = Service(name, queue, function)
        return SERVICES[name]

    return register


def waiting_calls(queue: Resident) -> QuerySet[Call]:
    return Call.objects.filter(queue=queue, state=Call.State.WAITING)


def answer_calls(queue: Resident) -> None:
    """Those that someone waits for come first."""
    while call := waiting_calls(queue).order_by("-awaited", "pk").first():
        row = Call.objects.filter(pk=call.pk)
        if not row.filter(state=Call.State.WAITING).update(state=Call.State.TAKEN):
            continue
        answer, error = None, ""
        try:
            answer = SERVICES[call.service].function(**call.params)
        except Exception as fault:
            error = explain(fault) or describe_fault(fault, f"The call to {call.service}")
        if call.awaited:
            row.update(state=Call.State.ANSWERED, answer=answer, error=error)
        else:
            row.delete()


def abandon_calls(queue: Resident) -> None:
    """Tell those who wait for a worker that has died."""
    taken = Call.objects.filter(queue=queue, state=Call.State.TAKEN)
    taken.update(state=Call.State.ANSWERED, error="The model stopped before it answered. Try again.")


def forget_old_calls() -> None:
    old = Call.objects.filter(created_at__lt=timezone.now() - 2 * PATIENCE)
    if old.exists():
        old.delete()
