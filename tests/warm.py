"""Runs commands in forks of a process that has Django loaded, which saves each a second of imports."""

import gc
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.live import Server


class WarmServer(Server):
    def start(self):
        command = [sys.executable, "-m", "tests.warm"]
        env = {**self.env, "PYTHONPATH": str(Path(__file__).parents[1])}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.parent = subprocess.Popen(command, env=env, cwd=self.home, text=True, **pipes)
        return super().start()

    def run(self, *arguments):
        print(json.dumps(arguments, default=str), file=self.parent.stdin, flush=True)
        code = int(self.parent.stdout.readline())
        streams = [(self.home / f"command.{number}").read_text() for number in (1, 2)]
        return subprocess.CompletedProcess(arguments, code, *streams)

    def stop(self):
        self.parent.communicate()
        super().stop()


def fork_each_command():
    import django
    from django.db.migrations.loader import MigrationLoader
    from django.urls import get_resolver

    from skinapp.cli import main

    os.environ["DJANGO_SETTINGS_MODULE"] = "skinapp.settings"
    django.setup()
    get_resolver().url_patterns  # noqa: B018
    MigrationLoader(None)
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        for number in (1, 2):
            os.dup2(os.open(f"command.{number}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
        sys.argv[1:] = map(str, json.loads(line))
        sys.exit(main())


if __name__ == "__main__":
    fork_each_command()
