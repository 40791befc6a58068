"""The real server and commands on a home of their own, for tests and benchmarks."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[1] / "manage.py")]


def eventually(condition, seconds=30):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {condition}"
        time.sleep(0.1)
    return value


class Server:
    """Commands work at once. `with Server(home) as server` also serves."""

    def __init__(self, home, *serve_options, program=MANAGE, env=None):
        self.home, self.serve_options, self.program = Path(home), serve_options, program
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = self.home / "serve.log"
        self.env = {**os.environ, "SKINAPP_HOME": str(home), "SKINAPP_DEMO_SLIDE_URL": "", **(env or {})}
        # Or every process would compile the project again.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.port = 0
        self.process = None

    def run(self, *arguments):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.home, capture_output=True, text=True)

    def command(self, *arguments):
        """Run a command that must succeed, and return its JSON."""
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def add_user(self, name, project, role):
        return self.command("add_user", name, "--project", project, "--role", role)

    def client(self, token):
        return httpx.Client(base_url=self.url, headers={"Authorization": f"Token {token}"}, timeout=60)

    def start(self):
        """A restart keeps the port, so that open pages find the server again."""
        with self.log.open("w") as log:
            command = [*self.program, "serve", "--port", str(self.port), *self.serve_options]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.home, stdout=log, stderr=log)

        def announced():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"(http://[\d.]+:(\d+))/sign-in/\S+", self.log.read_text())

        link = eventually(announced, 180)
        self.sign_in_url, self.url, self.port = link[0], link[1], int(link[2])
        httpx.get(f"{self.url}/health", timeout=60).raise_for_status()
        return self

    def workers(self):
        """The live worker processes, by queue."""
        found = {}
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error, ValueError):
                arguments = child.cmdline()
                found[arguments[arguments.index("--queue") + 1]] = child
        return found

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()
