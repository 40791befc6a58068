"""The web process and the workers that it keeps alive."""

import asyncio
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable

import uvicorn
from django.db import close_old_connections

from slides.tiles.connection import TileProtocol
from workspace import events
from workspace.errors import UserError
from workspace.jobs import Queue, Resident, recovery, services

logger = logging.getLogger(__name__)


class Workers:
    """One Celery worker for each queue, started again when it dies."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._watcher = threading.Thread(target=self._watch, name="workers")

    def start(self) -> None:
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        self._watcher.join()
        for process in self._processes.values():
            # Jobs are idempotent, and a polite stop would wait for a training to end.
            process.kill()
            process.wait()
            recovery.release_jobs_of(process.pid)

    def _watch(self) -> None:
        sweeper = recovery.Sweeper()
        while not self._stopping.is_set():
            try:
                for queue in filter(self._is_missing, Queue):
                    self._processes[queue] = self._spawn(queue)
                for resident in filter(self._is_missing, Resident):
                    if self._processes.pop(resident, None):
                        services.abandon_calls(resident)
                    if services.waiting_calls(resident).exists():
                        self._processes[resident] = self._spawn(resident)
                sweeper.tick()
            except Exception:
                logger.exception("Could not check the workers")
                close_old_connections()
            self._stopping.wait(1)

    def _is_missing(self, queue: str) -> bool:
        return queue not in self._processes or self._processes[queue].poll() is not None

    @staticmethod
    def _spawn(queue: str) -> "subprocess.Popen[bytes]":
        # A checkout need not be installed. -P keeps a folder of the user's, such as slides/, off the path.
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        options = ["--queue", queue, "--parent", str(os.getpid())]
        command = [sys.executable, "-P", "-m", "skinapp", "worker", *options]
        # In a group of its own, a worker does not see Ctrl-C and count it as a crash. Not in a session of its
        # own: Linux shares the processor equally between sessions, whatever their priority.
        return subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, process_group=0)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error


def serve(listener: socket.socket, announce: Callable[[], None]) -> None:
    """Run until SIGINT or SIGTERM."""
    from skinapp.asgi import application

    config = uvicorn.Config(
        application,
        http=TileProtocol,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=2,
        ws_max_size=2**20,
    )

    async def run() -> None:
        relay = asyncio.create_task(events.relay_worker_events())
        announce()
        await uvicorn.Server(config).serve([listener])
        relay.cancel()

    # uvicorn raises the signal again after its own shutdown, which would skip stopping the workers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    workers = Workers()
    workers.start()
    try:
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(run())
    finally:
        workers.stop()
