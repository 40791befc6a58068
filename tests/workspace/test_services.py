import os
from queue import Empty

import pytest
from kombu import Connection

from workspace.errors import UserError
from workspace.jobs import Resident, service, services, transport
from workspace.models import Call

heard = []


@service("test.halve", Resident.LIVE)
def halve(number):
    heard.append(number)
    if number % 2:
        raise UserError("That is odd.")
    return 100 // number


@pytest.fixture(autouse=True)
def silence():
    heard.clear()


def test_a_call_gives_its_answer_or_its_failure_and_leaves_nothing(db, inline_services):
    assert halve.ask(number=4) == 25
    with pytest.raises(UserError, match="That is odd"):
        halve.ask(number=3)
    with pytest.raises(UserError, match="ZeroDivisionError"):
        halve.ask(number=0)
    assert not Call.objects.exists()


def test_awaited_calls_go_first_and_no_other_waits_twice(db):
    for number in (2, 4, 2):
        halve.tell(number=number)
    Call.objects.create(service=halve.name, queue=halve.queue, params={"number": 6}, awaited=True)
    services.answer_calls(Resident.LIVE)
    assert heard == [6, 2, 4]


def test_whoever_waits_for_a_dead_worker_is_told(db, inline_services, monkeypatch):
    def die_while_answering(queue):
        Call.objects.update(state=Call.State.TAKEN)
        services.abandon_calls(queue)

    monkeypatch.setattr(services, "wake", die_while_answering)
    with pytest.raises(UserError, match="stopped before it answered"):
        halve.ask(number=2)


def test_a_worker_never_finds_a_half_written_message(tmp_path, monkeypatch):
    folders = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
    channel = Connection(transport=transport.Transport, transport_options=folders).channel()
    rename = os.rename

    def look_first(*paths):
        monkeypatch.undo()
        with pytest.raises(Empty):
            channel._get("quick")
        heard.append("looked")
        rename(*paths)

    monkeypatch.setattr(os, "rename", look_first)
    channel._put("quick", {"body": 1})
    assert heard == ["looked"]
    assert channel._get("quick") == {"body": 1}
